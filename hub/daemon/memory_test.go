package daemon

import (
	"reflect"
	"testing"

	"pairhub/hub/wire"
)

// The file in testdata is never rewritten: every later version must read it.
func TestAMemoryOfFormatOneOpensWhole(t *testing.T) {
	got, err := Paths{StateFile: "testdata/format1.json"}.recall()
	want := memory{Port: 18421, TunnelLocalPort: 18422, Tunnel: &wire.TunnelRequest{
		Listen: "127.0.0.1:8443", PublicURL: "https://hub.example", TLSCert: "cert.pem", TLSKey: "key.pem",
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v with %+v, %v", got, got.Tunnel, err)
	}
}
