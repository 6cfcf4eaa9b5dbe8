package daemon_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/tunnel/tunneltest"
	"pairhub/hub/wire"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\n%s", err, wire.AsError(err).Hint)
	}
}

// withNgrok starts a consenting hub whose SDK can dial the stand-in alone.
func withNgrok(t *testing.T, service *tunneltest.Service, token string, more ...func(*daemon.Settings)) *hubtest.Hub {
	t.Helper()
	for _, name := range []string{"NGROK_AUTHTOKEN", "NGROK_DOMAIN", "GSTACK_PAIR_AGENT", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
	return hubtest.Start(t, append(more, func(s *daemon.Settings) {
		s.Ngrok, s.TunnelLocalOnly = service.Options().Service, false
		check(t, os.WriteFile(filepath.Join(s.Home, "config.yaml"), []byte("pair_agent: on\n"), 0o600))
		check(t, os.WriteFile(filepath.Join(s.Home, "ngrok.env"), []byte("NGROK_AUTHTOKEN="+token+"\n"), 0o600))
	})...)
}

// whenReachable repeats a request that changes nothing until the tunnel carries it.
func whenReachable(t *testing.T, agent *hubtest.Caller) {
	t.Helper()
	for ctx := hubtest.Context(t); ; {
		if _, err := agent.Do(ctx, wire.Request{Command: "help"}); !wire.HasCode(err, wire.CodeUnavailable) {
			check(t, err)
			return
		}
	}
}

func TestNgrokCarriesAWholeSessionThroughADropAndARestart(t *testing.T) {
	service, shop := tunneltest.Start(t), hubtest.NewShop(t)
	h := withNgrok(t, service, service.Token)
	status, err := h.Root.StartTunnel(t.Context(), wire.TunnelRequest{})
	check(t, err)
	pairing, err := h.Root.Pair(t.Context(), wire.PairRequest{})
	check(t, err)
	if status.URL != service.URL || *pairing.TunnelURL != service.URL || h.State().Tunnel.URL != service.URL {
		t.Fatalf("the tunnel is at %q", status.URL)
	}

	agent := h.Root.PairAt(service.URL, wire.PairRequest{ClientID: "far", Domains: []string{"127.0.0.1"}})
	socket := agent.Follow()
	agent.SignIn(shop.URL, "buyer")
	agent.Fails(wire.CodeTunnel, "status")
	_, err = agent.PutFile(t.Context(), "large.bin", strings.NewReader(strings.Repeat("0123456789", 300_000)))
	check(t, err)
	last := socket.Await(wire.CommandRefused).Seq

	service.Drop()
	whenReachable(t, agent)
	socket = agent.Socket()
	socket.Say(wire.Inbound{Type: wire.MessageSubscribe, After: &last})
	if next := socket.Await(wire.CommandStarted); next.Command != "help" {
		t.Errorf("the stream resumed at %+v", next)
	}
	file, err := agent.OpenFile(t.Context(), "large.bin")
	check(t, err)
	defer file.Close()
	if size, _ := io.Copy(io.Discard, file); size != 3_000_000 {
		t.Errorf("the file came back with %d bytes", size)
	}

	h.Restart()
	whenReachable(t, agent)
	hubtest.Contains(t, agent.Must("text"), "Signed in as buyer")
	hubtest.Contains(t, h.Root.Must("status"), "Tunnel: "+service.URL, "far  scopes=", "remote")
}

func TestABadOrMissingNgrokTokenSaysWhatToDoAndIsNeverShown(t *testing.T) {
	const refused = "2badToken_that_the_service_refuses"
	for token, want := range map[string]string{refused: "Failed to open ngrok tunnel", "": "No ngrok authtoken found"} {
		h := withNgrok(t, tunneltest.Start(t), token)
		_, err := h.Root.StartTunnel(t.Context(), wire.TunnelRequest{})
		if err == nil {
			t.Fatal("the tunnel opened")
		}
		told := err.Error() + wire.AsError(err).Hint
		hubtest.Contains(t, told, want, "ngrok.env")
		hubtest.Lacks(t, told+h.Root.Must("status"), refused)
	}
}

func TestTheTunnelCanOpenAtStart(t *testing.T) {
	service := tunneltest.Start(t)
	h := withNgrok(t, service, service.Token, func(s *daemon.Settings) { s.TunnelAtStart = true })
	if opened := h.Root.Follow().Await(wire.TunnelOpened); opened.URL != service.URL {
		t.Errorf("opened %+v", opened)
	}
}

func TestWithdrawingConsentClosesTheTunnelForGood(t *testing.T) {
	h := withNgrok(t, tunneltest.Start(t), "")
	status, err := h.Root.StartTunnel(t.Context(), wire.TunnelRequest{Listen: "127.0.0.1:0"})
	check(t, err)
	agent := h.Root.PairAt(status.URL, wire.PairRequest{})
	h.Restart()
	socket, feed := agent.Follow(), h.Root.Socket()
	feed.Say(wire.Inbound{Type: wire.MessageSubscribe})
	feed.Until(wire.MessageSubscribed)

	check(t, os.WriteFile(filepath.Join(h.Settings.Home, "config.yaml"), []byte("pair_agent: off\n"), 0o600))
	feed.Await(wire.TunnelClosed)
	for err == nil {
		_, err = socket.Receive(hubtest.Context(t))
	}
	hubtest.Lacks(t, err.Error(), "deadline")
	agent.Fails(wire.CodeUnavailable, "help")

	check(t, h.Root.SetConsent(t.Context(), true))
	h.Restart()
	hubtest.NewCaller(t, &client.Client{URL: status.URL}).Fails(wire.CodeUnavailable, "help")
}

func TestAnOwnAddressThatIsDownIsNotReplacedByNgrok(t *testing.T) {
	service := tunneltest.Start(t)
	h := withNgrok(t, service, service.Token)
	_, err := h.Root.StartTunnel(t.Context(), wire.TunnelRequest{Listen: "127.0.0.1:0"})
	check(t, err)
	address := strings.TrimPrefix(h.Tunnel().URL, "http://")
	h.Stop(true)
	_, err = h.Wait()
	check(t, err)
	squatter, err := net.Listen("tcp", address)
	check(t, err)
	defer squatter.Close()
	h.Restart()

	if status, err := h.Root.StartTunnel(t.Context(), wire.TunnelRequest{}); err == nil {
		t.Fatalf("the tunnel opened at %s", status.URL)
	}
	check(t, h.Root.StopTunnel(t.Context()))
	_, err = h.Root.StartTunnel(t.Context(), wire.TunnelRequest{})
	check(t, err)
}
