package egress

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"pairhub/hub/wire"
)

// fakeUpstream is a proxy for the login ann:p@ss. It dials nothing: it reports
// each target and echoes.
func fakeUpstream(t *testing.T, scheme string, targets chan<- string) (address string, trust *tls.Config) {
	if scheme == "socks5" {
		port, _ := serve(t, func(conn net.Conn) {
			in := socksReader{from: conn}
			in.take(in.take(2)[1])
			_, _ = conn.Write([]byte{socksVersion, 2})
			if string(in.take(in.take(2)[1])) != "ann" || string(in.take(in.take(1)[0])) != "p@ss" {
				_, _ = conn.Write([]byte{1, 1})
				return
			}
			_, _ = conn.Write([]byte{1, 0})
			host, port, _ := readRequest(struct {
				io.Reader
				io.Writer
			}{io.MultiReader(strings.NewReader("\x05\x01\x00"), conn), io.Discard})
			targets <- fmt.Sprint(host, ":", port)
			reply(conn, replyConnected)
			echo(conn)
		})
		return fmt.Sprint("127.0.0.1:", port), nil
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic YW5uOnBAc3M=" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		targets <- r.Host
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		echo(conn)
	}))
	t.Cleanup(server.Close)
	if scheme == "https" {
		server.StartTLS()
	} else {
		server.Start()
	}
	return server.Listener.Addr().String(), server.Client().Transport.(*http.Transport).TLSClientConfig
}

func TestAnUpstreamProxyIsChainedAndTheRulesStillHold(t *testing.T) {
	for _, scheme := range []string{"http", "https", "socks5"} {
		t.Run(scheme, func(t *testing.T) {
			local, _ := serve(t, echo)
			targets := make(chan string, 10)
			address, trust := fakeUpstream(t, scheme, targets)
			through := func(password string) *Proxy {
				upstream := &url.URL{Scheme: scheme, Host: address, User: url.UserPassword("ann", password)}
				rules := wire.Rules{Remote: true, Allowed: wire.Domains{"named.test", "site.test"}}
				return start(t, Options{Rules: rules}, func(p *Proxy) { p.upstream = must(chain(upstream, trust)) })
			}

			p := through("p@ss")
			for host, want := range map[string]string{"far.test": "203.0.113.7:443", "named.test": "named.test:443"} {
				if !echoes(visit(t, p, host, 443)) || <-targets != want {
					t.Errorf("%s did not go upstream as %s: %v", host, want, p.Failure(host))
				}
			}
			if visit(t, p, "unknown.test", 443) != nil || !wire.HasCode(p.Failure("unknown.test"), wire.CodeDomainBlocked) {
				t.Errorf("a name that could lead anywhere: %v", p.Failure("unknown.test"))
			}
			if !echoes(visit(t, p, "site.test", local)) || len(targets) != 0 {
				t.Error("loopback was not dialled directly")
			}

			p = through("wrong-secret")
			if visit(t, p, "far.test", 443) != nil {
				t.Fatal("a wrong password worked")
			}
			if text := p.Failure("far.test").Error(); !strings.Contains(text, "upstream proxy") || strings.Contains(text, "secret") {
				t.Errorf("failure %q", text)
			}
		})
	}
}

func TestAnUpstreamOfAnUnknownKindIsAnError(t *testing.T) {
	for _, text := range []string{"ftp://ann:secret@127.0.0.1", "127.0.0.1", "http://"} {
		_, err := Start(Options{Upstream: must(url.Parse(text))})
		if !wire.HasCode(err, wire.CodeUsage) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
