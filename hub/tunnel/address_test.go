package tunnel_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pairhub/hub/tunnel"
	"pairhub/hub/wire"
)

// certificate writes a pair for 127.0.0.1, and returns a client that trusts it.
func certificate(t *testing.T) (cert, key string, client *http.Client) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	write := func(kind string, data []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		return must(path, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}), 0o600))
	}
	return write("CERTIFICATE", lender.Certificate().Raw),
		write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))), lender.Client()
}

func TestOnesOwnAddressServesUntilItIsClosed(t *testing.T) {
	cert, key, client := certificate(t)
	for scheme, options := range map[string]tunnel.Options{
		"http":  {Listen: "127.0.0.1:0"},
		"https": {Listen: "127.0.0.1:0", TLSCert: cert, TLSKey: key},
	} {
		opened := serve(open(t, options))
		if want := fmt.Sprintf("%s://127.0.0.1:%d", scheme, opened.Port()); opened.URL() != want || !opened.Online() {
			t.Fatalf("got %s, want %s", opened.URL(), want)
		}
		socket := exercise(t, client, opened.URL())
		opened.Close()
		<-opened.Done()
		awaitCut(t, socket)
	}
}

func TestAPublicURLIsWhatAgentsAreTold(t *testing.T) {
	opened := open(t, tunnel.Options{Listen: "127.0.0.1:0", PublicURL: " HTTPS://hub.test/pair/ "})
	if opened.URL() != "https://hub.test/pair" {
		t.Errorf("got %s", opened.URL())
	}
}

func TestAWrongAddressNamesTheCause(t *testing.T) {
	cert, key, _ := certificate(t)
	const free = "127.0.0.1:0"
	for _, c := range []struct {
		tunnel.Options
		want string
	}{
		{tunnel.Options{Listen: "8443"}, "not HOST:PORT"},
		{tunnel.Options{Listen: "127.0.0.1:99999"}, "not HOST:PORT"},
		{tunnel.Options{Listen: "0.0.0.0:0"}, "Add --public-url"},
		{tunnel.Options{Listen: "[::]:0"}, "Add --public-url"},
		{tunnel.Options{Listen: ":0"}, "Add --public-url"},
		{tunnel.Options{Listen: free, PublicURL: "hub.test"}, "--public-url must"},
		{tunnel.Options{Listen: free, PublicURL: "https://me:secret@hub.test"}, "--public-url must"},
		{tunnel.Options{PublicURL: "https://hub.test"}, "need --listen"},
		{tunnel.Options{Listen: free, TLSCert: cert}, "go together"},
		{tunnel.Options{Listen: free, TLSCert: key, TLSKey: cert}, "Could not load"},
		{tunnel.Options{Listen: "127.0.0.2:0", TLSCert: cert, TLSKey: key}, "not valid for 127.0.0.2"},
		{tunnel.Options{Listen: open(t, tunnel.Options{Listen: free}).Addr().String()}, "in use"},
	} {
		_, err := tunnel.Open(t.Context(), c.Options)
		if got := wire.AsError(err); got.Code.Status()/100 != 4 || !strings.Contains(got.Message+got.Hint, c.want) {
			t.Errorf("%+v: got %+v", c.Options, *got)
		}
	}
}
