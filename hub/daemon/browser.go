package daemon

import (
	"context"
	"time"

	"pairhub/browser"
	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

const launchTimeout = time.Minute

// newBrowser makes the local browser, and launches it while the rest starts.
func (d *Daemon) newBrowser(host wire.Host) (wire.Browser, error) {
	s := d.settings
	if _, err := chromium.Find(); err != nil && !s.LazyBrowser {
		return nil, err
	}
	d.browser = browser.New(browser.Options{
		DataDir: s.data("browser"), Headed: s.Headed, Proxy: s.Proxy, Flags: s.BrowserFlags,
	}, host)
	if d.panel = d.newPanel(); s.Headed {
		d.browser.AfterLaunch(d.panel.keep)
	}
	if s.AfterLaunch != nil {
		d.browser.AfterLaunch(s.AfterLaunch)
	}
	ctx, cancel := context.WithTimeout(context.Background(), launchTimeout)
	launched := make(chan struct{})
	go func() {
		defer close(launched)
		if !s.LazyBrowser {
			warn("launch the browser", d.browser.Start(ctx))
		}
	}()
	d.onClose(func() error {
		cancel()
		<-launched
		d.browser.Close()
		return nil
	})
	return d.browser, nil
}

// prepareBrowser makes a window ready for the person, or fails the start if there can be none.
func (d *Daemon) prepareBrowser() error {
	close(d.panel.hubReady)
	if !d.settings.Headed || d.settings.LazyBrowser {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), launchTimeout)
	defer cancel()
	if err := d.Hub.OpenOperatorProfile(ctx); err != nil {
		return err
	}
	d.panel.await()
	return nil
}

// BrowserPID implements hub.Daemon.
func (d *Daemon) BrowserPID() int { return d.browser.PID() }
