// Package browser runs commands in a Chromium on this machine. It looks after
// everything around a document: profiles, tabs, navigation, dialogs, downloads,
// logins, live pictures and recovery from faults. Package page looks inside one.
//
// One lock, instance.mu, guards the state of a running browser. Chromium's
// events change that state on the connection's reader, which also sends the
// notices; commands wait for it to change, and never hold the lock meanwhile.
package browser

import (
	"context"
	"io"
	"net/url"
	"sync"
	"sync/atomic"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// Options say how to run a browser.
type Options struct {
	// Path is the program; empty looks for one at each launch.
	Path string
	// DataDir holds the operator's profile, and scratch files for all profiles.
	DataDir string
	Headed  bool
	// Proxy carries the traffic of every profile, except that to loopback.
	Proxy *url.URL
	// Stderr receives what the browser prints; nil discards it.
	Stderr io.Writer
	Flags  []string
}

// Local is a wire.Browser. It launches Chromium when it is needed, and again
// after it has died. A private profile that was lost has to be opened again.
type Local struct {
	options Options
	host    wire.Host
	running atomic.Pointer[instance]
	// life ends with Close.
	life context.Context
	end  context.CancelFunc

	mu     sync.Mutex
	launch *launch // the one under way
	hooks  []LaunchHook
	// settings outlive a browser's death, by profile id.
	settings map[string]*settings
}

var _ wire.Browser = (*Local)(nil)

// LaunchHook runs on a goroutine of its own after each launch, with the session
// of the browser itself. Its context ends with that browser.
type LaunchHook func(ctx context.Context, browser *chromium.Session)

type launch struct {
	done    chan struct{}
	browser *instance
	err     error
}

var errClosed = wire.Fail(wire.CodeUnavailable, "The browser is shutting down", "Try again once the hub is back.")

// New returns a browser that has not been launched yet.
func New(options Options, host wire.Host) *Local {
	life, end := context.WithCancel(context.Background())
	return &Local{options: options, host: host, life: life, end: end, settings: map[string]*settings{}}
}

// AfterLaunch adds a hook for the launches to come.
func (l *Local) AfterLaunch(hook LaunchHook) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hooks = append(l.hooks, hook)
}

// Start launches the browser unless it is running.
func (l *Local) Start(ctx context.Context) error {
	_, err := l.instance(ctx)
	return err
}

// PID is the id of the browser's main process, or 0 while there is none.
func (l *Local) PID() int {
	if b := l.running.Load(); b != nil && b.life.Err() == nil {
		return b.process.PID()
	}
	return 0
}

// Close stops the browser for good, and sends no notices about it.
func (l *Local) Close() {
	l.mu.Lock()
	l.end()
	underWay := l.launch
	l.mu.Unlock()
	if underWay != nil {
		<-underWay.done
	}
	if b := l.running.Load(); b != nil {
		b.process.Stop()
		<-b.buried
	}
}

// instance returns the running browser. A launch belongs to all who wait for
// it, so the end of one caller's ctx does not stop it.
func (l *Local) instance(ctx context.Context) (*instance, error) {
	l.mu.Lock()
	previous := l.running.Load()
	switch {
	case l.life.Err() != nil:
		l.mu.Unlock()
		return nil, errClosed
	case previous != nil && !isClosed(previous.session.Done()):
		l.mu.Unlock()
		return previous, nil
	case l.launch == nil:
		l.launch = &launch{done: make(chan struct{})}
		go l.relaunch(l.launch, previous)
	}
	underWay := l.launch
	l.mu.Unlock()
	select {
	case <-underWay.done:
		return underWay.browser, underWay.err
	case <-ctx.Done():
		return nil, wire.AsError(context.Cause(ctx))
	}
}

func (l *Local) relaunch(attempt *launch, previous *instance) {
	defer close(attempt.done)
	if previous != nil {
		<-previous.buried
	}
	attempt.browser, attempt.err = startInstance(l)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.launch = nil
	if b := attempt.browser; b != nil {
		l.running.Store(b)
		for _, hook := range l.hooks {
			go hook(b.life, b.session)
		}
	}
}

// tab returns an open tab. No tab outlives its browser, so it launches none.
func (l *Local) tab(id int) (*tab, error) {
	if b := l.running.Load(); b != nil {
		if t := locked(b, func() *tab { return b.tabs[id] }); t != nil {
			return t, nil
		}
	}
	return nil, errTabGone
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
