package tunnel_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"pairhub/hub/tunnel"
	"pairhub/hub/tunnel/tunneltest"
	"pairhub/hub/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, options tunnel.Options) *tunnel.Tunnel {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // The tunnel outlives it.
	opened := must(tunnel.Open(ctx, options))
	t.Cleanup(func() { opened.Close() })
	return opened
}

// serve echoes bodies and WebSocket messages.
func serve(opened *tunnel.Tunnel) *tunnel.Tunnel {
	go func() {
		_ = http.Serve(opened, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/ws" {
				body, _ := io.ReadAll(r.Body)
				w.Header().Set("Client", r.RemoteAddr)
				_, _ = w.Write(body)
			} else if socket, err := websocket.Accept(w, r, nil); err == nil {
				conn := websocket.NetConn(context.Background(), socket, websocket.MessageText)
				_, _ = io.Copy(conn, conn)
				_ = socket.CloseNow()
			}
		}))
	}()
	return opened
}

// exercise sends a large body and a message, and returns the open WebSocket.
func exercise(t *testing.T, client *http.Client, url string) *websocket.Conn {
	t.Helper()
	defer client.CloseIdleConnections()
	body := strings.Repeat(rand.Text(), 200_000)
	response, err := client.Post(url, "text/plain", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if string(must(io.ReadAll(response.Body))) != body || !strings.HasPrefix(response.Header.Get("Client"), "127.0.0.1:") {
		t.Errorf("the body changed, or the client is not %q", response.Header.Get("Client"))
	}
	options := &websocket.DialOptions{HTTPClient: client}
	socket, _, err := websocket.Dial(t.Context(), url+"/ws", options) //nolint:bodyclose // Dial does.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	_ = socket.Write(t.Context(), websocket.MessageText, []byte("hello"))
	if _, got, err := socket.Read(t.Context()); string(got) != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
	return socket
}

func awaitCut(t *testing.T, socket *websocket.Conn) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, _, err := socket.Read(ctx); err == nil || ctx.Err() != nil {
		t.Error("the WebSocket is still open")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func TestNgrokCarriesBodiesAndSocketsThroughADroppedConnection(t *testing.T) {
	service := tunneltest.Start(t)
	opened := serve(open(t, service.Options()))
	if opened.URL() != service.URL || opened.Port() != 0 || !opened.Online() {
		t.Fatalf("URL %s, port %d, online %v", opened.URL(), opened.Port(), opened.Online())
	}
	socket := exercise(t, http.DefaultClient, opened.URL())

	service.Hold(true)
	service.Drop()
	awaitCut(t, socket)
	eventually(t, "it is offline", func() bool { return !opened.Online() })
	service.Hold(false)
	eventually(t, "it is online", opened.Online)
	socket = exercise(t, http.DefaultClient, opened.URL())

	opened.Close()
	awaitCut(t, socket)
	eventually(t, "the endpoint is gone", func() bool { return !service.Bound() })
	if _, err := opened.Accept(); !errors.Is(err, net.ErrClosed) || !errors.Is(opened.Err(), net.ErrClosed) {
		t.Errorf("after Close: %v, %v", err, opened.Err())
	}
}

func TestNgrokFailuresSayWhatToDoAndHideTheToken(t *testing.T) {
	for _, c := range []struct {
		token, domain, login, endpoint, message, hint string
		status                                        int
	}{
		{token: "", message: "No ngrok authtoken found", hint: "add-authtoken", status: 400},
		{token: "s3cret", message: "Failed to open ngrok tunnel: ", hint: "add-authtoken", status: 500},
		{token: "s3cret", message: "ERR_NGROK_107", hint: "your-authtoken", status: 500},
		{token: "ok", login: "Too many.\n\nERR_NGROK_108", message: "Too many.", hint: "/agents", status: 500},
		{token: "ok", endpoint: "Online.\r\nERR_NGROK_334", message: "ERR_NGROK_334", hint: "/endpoints", status: 500},
		{token: "ok", endpoint: "\x1b[2JNew. ERR_NGROK_99999", message: "New.", hint: "err_ngrok_99999", status: 500},
		{token: "ok", domain: "tcp://a.test", message: "NGROK_DOMAIN", hint: "/domains", status: 400},
	} {
		service := tunneltest.Start(t)
		service.RefuseLogin(c.login)
		service.RefuseEndpoint(c.endpoint)
		token := strings.Replace(c.token, "ok", service.Token, 1)
		_, err := tunnel.Open(t.Context(), service.Aim(tunnel.Options{Authtoken: token, Domain: c.domain}))
		got := wire.AsError(err)
		if !strings.Contains(got.Message, c.message) || !strings.Contains(got.Hint, c.hint) || got.Code.Status() != c.status ||
			strings.Contains(got.Message, "s3cret") || strings.Contains(got.Message, "\x1b") {
			t.Errorf("%+v: got %+v", c, *got)
		}
	}
}

func TestOpeningEndsWithItsContext(t *testing.T) {
	service := tunneltest.Start(t)
	service.Hold(true)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	service.OnLogin(cancel)
	if _, err := tunnel.Open(ctx, service.Options()); err == nil || !strings.Contains(err.Error(), "no answer") {
		t.Errorf("got %v", err)
	}
}

func TestADomainIsAlwaysRequestedOverHTTPS(t *testing.T) {
	for _, domain := range []string{"a.test", " http://A.test/ ", "https://a.test"} {
		service := tunneltest.Start(t)
		open(t, service.Aim(tunnel.Options{Authtoken: service.Token, Domain: domain}))
		if service.Requested() != "https://a.test" {
			t.Errorf("%q was requested as %q", domain, service.Requested())
		}
	}
}

func TestATunnelThatNgrokEndsSaysWhy(t *testing.T) {
	for hint, end := range map[string]func(*tunneltest.Service){
		"add-authtoken": func(s *tunneltest.Service) {
			s.RefuseLogin("Revoked: " + s.Token + "\nERR_NGROK_107")
			s.Drop()
		},
		"/domains": func(s *tunneltest.Service) { must(0, s.StopEndpoint("Not yours.", "ERR_NGROK_320")) },
	} {
		service := tunneltest.Start(t)
		opened := open(t, service.Options())
		end(service)
		<-opened.Done()
		if got := wire.AsError(opened.Err()); !strings.Contains(got.Hint, hint) || strings.Contains(got.Message, service.Token) {
			t.Errorf("got %+v", *got)
		}
	}
}

func TestAClientThatStopsReadingCanBeDropped(t *testing.T) {
	opened := open(t, tunneltest.Start(t).Options())
	client := must(net.Dial("tcp", strings.TrimPrefix(opened.URL(), "http://")))
	defer client.Close()
	conn := must(opened.Accept())
	var err error
	for chunk := make([]byte, 1<<20); err == nil; _, err = conn.Write(chunk) {
		_ = conn.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) || conn.Close() != nil {
		t.Errorf("the write ended with %v", err)
	}
}
