package cluster_test

import (
	"testing"

	"pairhub/browser"
	"pairhub/browser/browsertest"
	"pairhub/hub/cluster"
	"pairhub/hub/cluster/clustertest"
	"pairhub/hub/wire"
)

func TestABrowserBehindNATSKeepsTheContract(t *testing.T) {
	browsertest.Contract(t, func(t *testing.T, host wire.Host) wire.Browser {
		options := cluster.Options{URL: clustertest.Start(t).URL, Lease: longLease}
		local := browser.New(browser.Options{DataDir: t.TempDir()}, host)
		t.Cleanup(local.Close)
		pool := must(cluster.Connect(options, local, host))
		t.Cleanup(pool.Close)

		var remote *browser.Local
		dir := t.TempDir()
		t.Cleanup(func() { remote.Close() })
		(&testHub{Pool: pool, t: t}).serve(cluster.NodeOptions{Options: options, Name: "a", Capacity: 10},
			func(host wire.Host) (wire.Browser, error) {
				remote = browser.New(browser.Options{DataDir: dir}, host)
				return remote, nil
			})
		return pool
	})
}
