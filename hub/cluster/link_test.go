package cluster

import (
	"strings"
	"testing"
)

// Only the options are judged here. Nothing is dialled.
func TestAServerBeyondLoopbackNeedsTLSAndALogin(t *testing.T) {
	for options, allowed := range map[Options]bool{
		{URL: "nats://127.0.0.1:4222, nats://[::1],nats://localhost"}: true,
		{URL: "tls://me:secret@a.test"}:                               true,
		{URL: "tls://a.test", Credentials: "f"}:                       true,
		{URL: "nats://secret@a.test", TLSCA: "f"}:                     true,
		{URL: "nats://a.test", TLSCert: "f", TLSKey: "f"}:             true,
		{URL: "nats://a.test"}:                                        false,
		{URL: "tls://a.test"}:                                         false,
		{URL: "nats://me:secret@10.0.0.1"}:                            false,
		{URL: "nats://a.test", Credentials: "f"}:                      false,
		{URL: "nats://127.0.0.1,nats://a.test"}:                       false,
		{URL: "nats://localhost.a.test"}:                              false,
		{URL: "tls://me:secret@a.test", TLSCert: "f"}:                 false,
		{URL: "me:secret@127.0.0.1"}:                                  false,
		{}:                                                            false,
	} {
		if _, _, err := options.servers(); (err == nil) != allowed || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: %v", options, err)
		}
	}
}
