package cluster_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"pairhub/hub/cluster"
	"pairhub/hub/cluster/clustertest"
	"pairhub/hub/wire"
)

// startDocumented runs a server on the configuration in the manual.
func startDocumented(t *testing.T) (as func(login string) cluster.Options) {
	_, config, _ := strings.Cut(string(must(os.ReadFile("../../docs/cluster.md"))), "```conf\n")
	config, _, _ = strings.Cut(config, "```")
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	encode := func(kind string, data []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
	}
	server := clustertest.StartWith(t, map[string]string{
		"nats.conf":      "HUB_PASSWORD: hubsecret\nONE_PASSWORD: onesecret\n" + config,
		"server.pem":     encode("CERTIFICATE", lender.Certificate().Raw),
		"server-key.pem": encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))),
	})
	return func(login string) cluster.Options {
		return cluster.Options{URL: "tls://" + login + "@" + server.Addr, TLSCA: filepath.Join(server.Dir, "server.pem")}
	}
}

func TestTheDocumentedServerLetsANodeDoItsOwnWork(t *testing.T) {
	t.Parallel()
	as := startDocumented(t)
	h := startHub(t, as("hub:hubsecret"))
	one := h.add(as("one:onesecret"), 1, echoFiles("one"))
	sendLargeFile(t, h, h.agent("bob"))
	must(one.host.NextTabID())

	untrusting := as("one:onesecret")
	untrusting.TLSCA = ""
	for want, options := range map[string]cluster.NodeOptions{
		"already running":         {Options: as("one:onesecret"), Name: "one", Capacity: 1},
		"act as node two":         {Options: as("one:onesecret"), Name: "two", Capacity: 1},
		"Authorization Violation": {Options: as("one:wrongsecret"), Name: "one", Capacity: 1},
		"certificate":             {Options: untrusting, Name: "one", Capacity: 1},
		"cannot be a node's name": {Options: as("one:onesecret"), Name: "one.>", Capacity: 1},
		"at least 1":              {Options: as("one:onesecret"), Name: "one"},
	} {
		err := cluster.Serve(t.Context(), options, func(wire.Host) (wire.Browser, error) { return &puppet{}, nil })
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheDocumentedServerKeepsANodeFromOtherSubjects(t *testing.T) {
	t.Parallel()
	options := startDocumented(t)("one:onesecret")
	refusals := make(chan error, 1)
	conn := must(nats.Connect(options.URL, nats.RootCAs(options.TLSCA),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })))
	defer conn.Close()
	for subject := range strings.FieldsSeq(`pairhub.two.call pairhub.two.notice pairhub.two.reply.x pairhub.hub _INBOX.x
		$KV.pairhub-nodes.two $O.pairhub-payloads-two.C.x $JS.API.DIRECT.GET.KV_pairhub-nodes
		$JS.API.CONSUMER.MSG.NEXT.pairhub-notices.hub $JS.API.STREAM.UPDATE.OBJ_pairhub-payloads-one`) {
		must(0, conn.Publish(subject, nil))
		must(conn.SubscribeSync(subject))
		for range 2 {
			if err := <-refusals; !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), subject) {
				t.Errorf("%s: %v", subject, err)
			}
		}
	}
}
