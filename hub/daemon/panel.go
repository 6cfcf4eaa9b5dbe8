package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"pairhub/browser"
	"pairhub/browser/chromium"
	"pairhub/extension"
	"pairhub/hub/wire"
	"pairhub/web"
)

const (
	panelTimeout = 20 * time.Second
	// panelPatience is well within the time that the CLI gives a daemon to start.
	panelPatience = 6 * time.Second
	// panelRenewal is well within the life of a UI token.
	panelRenewal = 7 * 24 * time.Hour
)

// panel keeps the side panel loaded and signed in, in each run of a headed browser.
type panel struct {
	daemon *Daemon
	// hubReady closes once the daemon has its hub, which is made after the browser.
	hubReady chan struct{}
	// reported closes once `status` can say how the first load went.
	reported chan struct{}
	once     sync.Once
}

func (d *Daemon) newPanel() *panel {
	return &panel{daemon: d, hubReady: make(chan struct{}), reported: make(chan struct{})}
}

// await holds up the daemon's start, so that `connect` prints the truth about the panel.
func (p *panel) await() {
	select {
	case <-p.reported:
	case <-time.After(panelPatience):
	}
}

// keep is a browser.LaunchHook.
func (p *panel) keep(ctx context.Context, session *chromium.Session) {
	select {
	case <-p.hubReady:
	case <-ctx.Done():
		return
	}
	p.daemon.Hub.SetPanelStatus("still loading")
	loaded, err := p.load(ctx, session)
	for err == nil {
		var signedIn context.Context
		if signedIn, err = p.signIn(ctx, loaded); err != nil {
			break
		}
		p.report("ready (open it from the toolbar's extensions menu)")
		select {
		case <-ctx.Done():
			return
		case <-time.After(panelRenewal):
		case <-signedIn.Done():
			if !wire.HasCode(context.Cause(signedIn), wire.CodeUnauthorized) {
				return
			}
		}
	}
	warn("load the side panel", err)
	p.report(fmt.Sprintf("could not be loaded (%s). `pairhub dashboard` shows the same.", wire.OneLine(err.Error(), 300)))
}

func (p *panel) report(status string) {
	p.daemon.Hub.SetPanelStatus(status)
	p.once.Do(func() { close(p.reported) })
}

func (p *panel) load(ctx context.Context, session *chromium.Session) (*browser.Extension, error) {
	ctx, cancel := context.WithTimeout(ctx, panelTimeout)
	defer cancel()
	dir, err := filepath.Abs(p.daemon.settings.data("extension"))
	if err == nil {
		err = extension.Write(dir, web.PanelFiles())
	}
	if err != nil {
		return nil, err
	}
	return browser.LoadExtension(ctx, session, dir)
}

// signIn hands the extension a new token, and returns that token's life.
func (p *panel) signIn(ctx context.Context, loaded *browser.Extension) (context.Context, error) {
	ctx, cancel := context.WithTimeout(ctx, panelTimeout)
	defer cancel()
	d := p.daemon
	token, err := d.registry.NewUIToken()
	if err != nil {
		return nil, err
	}
	viewer, err := d.Hub.Viewer(token)
	if err != nil {
		return nil, err
	}
	return viewer.Life(), loaded.Hand(ctx, map[string]string{"url": viewer.Overview().LocalURL, "token": token})
}
