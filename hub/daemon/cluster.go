package daemon

import (
	"context"
	"log/slog"
	"path/filepath"

	"pairhub/browser"
	"pairhub/hub/cluster"
	"pairhub/hub/wire"
)

func natsFromEnvironment() cluster.Options {
	return cluster.Options{
		URL: variable("PAIRHUB_NATS"), Credentials: variable("PAIRHUB_NATS_CREDS"),
		TLSCA: variable("PAIRHUB_NATS_CA"), TLSCert: variable("PAIRHUB_NATS_CERT"), TLSKey: variable("PAIRHUB_NATS_KEY"),
	}
}

func (s Settings) isClustered() bool { return s.NATS != cluster.Options{} }

// newBrowsers is newBrowser, behind the nodes if there is NATS.
func (d *Daemon) newBrowsers(host wire.Host) (wire.Browser, error) {
	local, err := d.newBrowser(host)
	if err != nil || !d.settings.isClustered() {
		return local, err
	}
	options := d.settings.NATS
	options.Log = slog.Default()
	pool, err := cluster.Connect(options, local, host)
	if err != nil {
		return nil, err
	}
	d.onClose(func() error {
		pool.Close()
		return nil
	})
	return pool, nil
}

// ServeNode lends this machine's browser to a hub until ctx ends.
func ServeNode(ctx context.Context, s Settings, name string, capacity int) error {
	var local *browser.Local
	options := cluster.NodeOptions{Options: s.NATS, Name: name, Capacity: capacity}
	options.Log = slog.Default()
	err := cluster.Serve(ctx, options, func(host wire.Host) (wire.Browser, error) {
		local = browser.New(browser.Options{
			DataDir: filepath.Join(s.Home, "pairhub", "nodes", name), Headed: s.Headed, Proxy: s.Proxy, Flags: s.BrowserFlags,
		}, host)
		// A node with no working browser must not be given agents.
		ctx, cancel := context.WithTimeout(ctx, launchTimeout)
		defer cancel()
		return local, local.Start(ctx)
	})
	if local != nil {
		local.Close()
	}
	return err
}
