// Package browsertest runs commands in a real browser for tests, as the hub
// would, and holds the contract that every wire.Browser has to keep.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"pairhub/browser"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// Browser is a wire.Browser with the host that it reports to.
type Browser struct {
	wire.Browser
	Host *Host

	lastProfile atomic.Int64
}

var shared struct {
	once    sync.Once
	browser *Browser
	local   *browser.Local
	dir     string
	err     error
}

// Shared returns the one browser of this test binary. Main stops it.
func Shared(t testing.TB) *Browser {
	t.Helper()
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "pairhub-test-"); shared.err != nil {
			return
		}
		host := &Host{}
		shared.local = browser.New(browser.Options{DataDir: shared.dir}, host)
		shared.browser, shared.err = &Browser{Browser: shared.local, Host: host}, shared.local.Start(context.Background())
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.browser
}

// Main is the TestMain of a package that uses the shared browser.
func Main(m *testing.M) {
	m.Run()
	if shared.local != nil {
		shared.local.Close()
		_ = os.RemoveAll(shared.dir)
	}
}

// Launch returns a browser that the test has to itself.
func Launch(t testing.TB, options browser.Options) (*Browser, *browser.Local) {
	t.Helper()
	if options.DataDir == "" {
		options.DataDir = t.TempDir()
	}
	host := &Host{}
	local := browser.New(options, host)
	t.Cleanup(local.Close)
	return &Browser{Browser: local, Host: host}, local
}

// Profile is a profile that a test has opened.
type Profile struct {
	ID      string
	Browser *Browser

	t testing.TB
}

// NewProfile opens a private profile until the test ends.
func (b *Browser) NewProfile(t testing.TB, rules wire.Rules) *Profile {
	t.Helper()
	p := &Profile{ID: fmt.Sprint("agent-", b.lastProfile.Add(1)), Browser: b, t: t}
	p.SetRules(rules)
	t.Cleanup(func() {
		if err := b.CloseProfile(context.Background(), p.ID); err != nil {
			t.Errorf("close the profile: %v", err)
		}
	})
	return p
}

// Operator returns the persistent profile.
func (b *Browser) Operator(t testing.TB) *Profile {
	return &Profile{ID: wire.Operator, Browser: b, t: t}
}

// SetRules opens the profile, or replaces its rules.
func (p *Profile) SetRules(rules wire.Rules) {
	p.t.Helper()
	if err := p.Browser.OpenProfile(p.t.Context(), wire.Profile{ID: p.ID, Rules: rules}); err != nil {
		p.t.Fatalf("open the profile: %v", err)
	}
}

// Notices returns the profile's notices of one type so far.
func (p *Profile) Notices(kind wire.EventType) []wire.Notice {
	return p.Browser.Host.Notices(func(n wire.Notice) bool { return n.ProfileID == p.ID && n.Type == kind })
}

// Await returns the profile's first notice of one type, past or to come.
func (p *Profile) Await(kind wire.EventType) wire.Notice {
	p.t.Helper()
	return p.Browser.Host.Await(p.t, func(n wire.Notice) bool { return n.ProfileID == p.ID && n.Type == kind })
}

// Tab is a tab that a test drives.
type Tab struct {
	ID int
	*Profile
	// Files holds the input files that commands may name.
	Files map[string][]byte
	// StopBeforeSubmit is passed on with each job.
	StopBeforeSubmit bool
}

// OpenTab opens a blank tab in a new private profile of the shared browser.
func OpenTab(t testing.TB) *Tab {
	t.Helper()
	return Shared(t).NewProfile(t, wire.Rules{}).OpenTab()
}

// Show is OpenTab, on a site whose only page is html.
func Show(t testing.TB, html string) *Tab {
	t.Helper()
	tab := OpenTab(t)
	tab.Must("goto", Serve(t, Pages{"/": html}).URL)
	return tab
}

// OpenTab opens a blank tab in the profile.
func (p *Profile) OpenTab() *Tab {
	p.t.Helper()
	id, _ := p.Browser.Host.NextTabID()
	if err := p.Browser.OpenTab(p.t.Context(), wire.NewTab{ProfileID: p.ID, TabID: id}); err != nil {
		p.t.Fatalf("open a tab: %v", err)
	}
	return p.Tab(id)
}

// Tab returns a tab that is open already, such as a popup.
func (p *Profile) Tab(id int) *Tab { return &Tab{ID: id, Profile: p, Files: map[string][]byte{}} }

// Run parses and runs a command.
func (tab *Tab) Run(name string, words ...string) (wire.Outcome, error) {
	ctx, cancel := context.WithTimeout(tab.t.Context(), Patience)
	defer cancel()
	return tab.RunContext(ctx, name, words...)
}

// RunContext is Run under the caller's own deadline.
func (tab *Tab) RunContext(ctx context.Context, name string, words ...string) (wire.Outcome, error) {
	spec := command.Find(name)
	if spec == nil {
		return wire.Outcome{}, command.Unknown(name)
	}
	call, err := spec.Parse(slices.Clone(words))
	if err != nil {
		return wire.Outcome{}, err
	}
	job := wire.Job{TabID: tab.ID, Command: spec.Name, Args: call.Args, StopBeforeSubmit: tab.StopBeforeSubmit}
	for _, param := range spec.Params {
		if param.Kind == command.OutFile && param.Default != "" && !job.Args.Has(param.Name) {
			job.Args[param.Name] = []string{param.Default}
		}
	}
	for _, file := range call.Values(command.InFile) {
		job.Files = append(job.Files, wire.File{Name: file, Data: tab.Files[file]})
	}
	return tab.Browser.Run(ctx, job)
}

// Must runs a command that has to succeed.
func (tab *Tab) Must(name string, words ...string) wire.Outcome {
	tab.t.Helper()
	outcome, err := tab.Run(name, words...)
	if err != nil {
		tab.t.Fatalf("%s %q: %+v", name, words, *wire.AsError(err))
	}
	return outcome
}

// Read runs a command that has to succeed, and returns its text and content as one.
func (tab *Tab) Read(name string, words ...string) string {
	tab.t.Helper()
	outcome := tab.Must(name, words...)
	if outcome.Text != "" && outcome.Content != "" {
		return outcome.Text + "\n" + outcome.Content
	}
	return outcome.Text + outcome.Content
}

// Fails runs a command that has to fail with code.
func (tab *Tab) Fails(code wire.Code, name string, words ...string) *wire.Error {
	tab.t.Helper()
	outcome, err := tab.Run(name, words...)
	if err == nil {
		tab.t.Fatalf("%s %q: got %q, want %s", name, words, outcome.Text+outcome.Content, code)
	}
	failure := wire.AsError(err)
	if failure.Code != code {
		tab.t.Fatalf("%s %q: got %+v, want %s", name, words, *failure, code)
	}
	return failure
}
