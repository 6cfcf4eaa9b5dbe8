package browser

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/browser/egress"
	"pairhub/hub/wire"
)

const launchLimit = 30 * time.Second

// instance is one run of Chromium.
type instance struct {
	local   *Local
	process *chromium.Process
	session *chromium.Session
	scratch string
	// life ends when the browser does; buried closes once that has been reported
	// and tidied up.
	life   context.Context
	buried chan struct{}
	// opening admits one change to the set of profiles at a time.
	opening sync.Mutex

	mu       sync.Mutex
	profiles map[string]*profile
	tabs     map[int]*tab
	targets  map[proto.TargetTargetID]*tab
	// strays are pages that nobody has claimed yet.
	strays    map[proto.TargetTargetID]*stray
	downloads map[string]*download
	watched   map[*tab]struct{}
}

var errBrowserLost = wire.Fail(wire.CodeTabCrashed, "The browser ended unexpectedly",
	"It starts again by itself. The command may have taken effect: look at the page before you repeat it.")

func startInstance(l *Local) (*instance, error) {
	dataDir, err := filepath.Abs(l.options.DataDir)
	if err != nil {
		return nil, err
	}
	b := &instance{
		local: l, scratch: filepath.Join(dataDir, "scratch"), buried: make(chan struct{}),
		profiles: map[string]*profile{}, tabs: map[int]*tab{}, targets: map[proto.TargetTargetID]*tab{},
		strays: map[proto.TargetTargetID]*stray{}, downloads: map[string]*download{},
		watched: map[*tab]struct{}{},
	}
	profileDir := filepath.Join(dataDir, "profile")
	if err := errors.Join(os.RemoveAll(b.scratch), os.MkdirAll(b.scratch, 0o700), os.MkdirAll(profileDir, 0o700)); err != nil {
		return nil, wire.Fail(wire.CodeUnavailable, "The browser's folder cannot be written: "+err.Error(),
			"Check its permissions and the free space.")
	}
	operator, err := b.newProfile(wire.Operator)
	if err != nil {
		return nil, err
	}
	if err = operator.recallOrigins(filepath.Join(dataDir, "origins")); err == nil {
		err = b.launch(profileDir, operator)
	}
	if err != nil {
		operator.release()
		return nil, err
	}
	b.profiles[wire.Operator] = operator

	life, end := context.WithCancel(context.Background())
	b.life = life
	b.followTargets()
	b.followDownloads()
	operator.routeDownloads()
	go func() {
		<-b.session.Done()
		end()
		b.bury()
	}()
	return b, nil
}

func (b *instance) launch(profileDir string, operator *profile) (err error) {
	given := b.local.options
	options := chromium.Options{
		Path: given.Path, ProfileDir: profileDir, CrashDir: filepath.Join(b.scratch, "crashes"),
		Headed: given.Headed, Flags: slices.Clone(given.Flags), Stderr: given.Stderr,
	}
	if options.Path == "" {
		if options.Path, err = chromium.Find(); err != nil {
			return err
		}
	}
	if given.Proxy != nil {
		// Chromium's own flag takes no credentials, and every process can read it.
		if operator.proxy, err = egress.Start(egress.Options{Upstream: given.Proxy}); err != nil {
			return err
		}
		options.Flags = append(options.Flags, "--proxy-server="+operator.proxy.URL())
	}
	if given.Headed {
		options.Flags = append(options.Flags, blankURL)
	}
	ctx, cancel := context.WithTimeout(b.local.life, launchLimit)
	defer cancel()
	if b.process, err = chromium.Start(ctx, options); err != nil {
		return err
	}
	b.session = b.process.Browser
	return nil
}

// bury reports the end of the browser, and frees what it held.
func (b *instance) bury() {
	defer close(b.buried)
	b.process.Stop()
	lost := wire.Notice{Type: wire.BrowserLost, Reason: "the browser ended unexpectedly"}
	if b.headed() && b.process.Quit() {
		lost.Reason, lost.TabsGone = "the browser was closed", true
	}
	cause := errBrowserLost
	if b.local.life.Err() != nil {
		cause = errClosed
	}

	b.mu.Lock()
	profiles := b.profiles
	b.profiles = map[string]*profile{}
	for _, p := range profiles {
		p.notify(lost)
		p.closed = true
	}
	for _, t := range b.targets {
		t.end(cause)
	}
	b.mu.Unlock()
	for _, p := range profiles {
		p.release()
	}
}

func (b *instance) headed() bool { return b.local.options.Headed }

// explain gives the error of a call to the browser itself its wire form.
func (b *instance) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, chromium.ErrGone) && isClosed(b.session.Done()):
		<-b.buried
		return wire.Fail(wire.CodeUnavailable, errBrowserLost.Message, "It starts again by itself: try again.")
	}
	return wire.AsError(err)
}

// update changes state under the lock.
func (b *instance) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

// locked reads state under the lock.
func locked[T any](b *instance, read func() T) T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return read()
}

// onBrowser handles an event of the browser's own session under the lock.
func onBrowser[E any](b *instance, method string, handle func(*E)) {
	chromium.On(b.session, method, func(event *E) { b.update(func() { handle(event) }) })
}
