// Package tunneltest stands in for the ngrok service on loopback. The real SDK
// connects to it, and what arrives at its public URL goes down that session.
package tunneltest

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"sync"
	"testing"

	"golang.ngrok.com/muxado/v2"

	"pairhub/hub/tunnel"
)

// The kinds of stream in ngrok's agent protocol.
const (
	streamAuth       muxado.StreamType = 0
	streamBind       muxado.StreamType = 1
	streamProxy      muxado.StreamType = 3
	streamStopTunnel muxado.StreamType = 9
)

const endpointID = "endpoint"

// Service is a running stand-in with room for one endpoint.
type Service struct {
	// URL is the public address. It is plain HTTP, so that any client can use it.
	URL string
	// Token is the one authtoken that is accepted.
	Token string

	service tunnel.Service

	mu        sync.Mutex
	changed   *sync.Cond
	sessions  map[muxado.Session]struct{}
	bound     muxado.TypedStreamSession
	requested string
	refusals  map[muxado.StreamType]string
	held      bool
	onLogin   func()
}

// Start runs a stand-in until the test ends.
func Start(t testing.TB) *Service {
	t.Helper()
	// httptest has a certificate for loopback, which it lends only through a server.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	trust := x509.NewCertPool()
	trust.AddCert(lender.Certificate())

	s := &Service{
		Token:    "ngrok_" + rand.Text(),
		sessions: map[muxado.Session]struct{}{}, refusals: map[muxado.StreamType]string{},
	}
	s.changed = sync.NewCond(&s.mu)
	agents := listen(t, func(conn net.Conn) {
		s.serveAgent(tls.Server(conn, &tls.Config{Certificates: lender.TLS.Certificates}))
	})
	s.service = tunnel.Service{Addr: agents, CAs: trust, Dialer: onlyDialer(agents)}
	s.URL = "http://" + listen(t, s.serveVisitor)
	t.Cleanup(func() {
		s.Hold(false)
		s.Drop()
	})
	return s
}

// Aim points options at the stand-in, and leaves their token as it is.
func (s *Service) Aim(options tunnel.Options) tunnel.Options {
	options.Service = &s.service
	return options
}

// Options open a tunnel at the stand-in, with its token.
func (s *Service) Options() tunnel.Options { return s.Aim(tunnel.Options{Authtoken: s.Token}) }

// Drop cuts every session, as a bad network does. The SDK then connects again.
func (s *Service) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bound = nil
	for session := range s.sessions {
		session.Close()
	}
}

// Hold leaves logins unanswered for as long as it is on.
func (s *Service) Hold(on bool) { s.update(func() { s.held = on }) }

// OnLogin calls arrived as each login comes in, before it is answered or held.
func (s *Service) OnLogin(arrived func()) { s.update(func() { s.onLogin = arrived }) }

// RefuseLogin answers every login from now on with that error.
func (s *Service) RefuseLogin(text string) { s.update(func() { s.refusals[streamAuth] = text }) }

// RefuseEndpoint answers every request for an endpoint from now on with that error.
func (s *Service) RefuseEndpoint(text string) { s.update(func() { s.refusals[streamBind] = text }) }

// Bound reports whether the endpoint is online.
func (s *Service) Bound() bool { return s.session() != nil }

// Requested is the URL that the latest request for an endpoint asked for.
func (s *Service) Requested() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requested
}

// StopEndpoint ends the endpoint from the service's side.
func (s *Service) StopEndpoint(message, code string) error {
	stream, err := s.open(streamStopTunnel)
	if err != nil {
		return err
	}
	defer stream.Close()
	return json.NewEncoder(stream).Encode(map[string]string{"Id": endpointID, "Message": message, "ErrorCode": code})
}

func (s *Service) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *Service) session() muxado.TypedStreamSession {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bound
}

func (s *Service) open(kind muxado.StreamType) (net.Conn, error) {
	session := s.session()
	if session == nil {
		return nil, net.ErrClosed
	}
	return session.OpenTypedStream(kind)
}

func (s *Service) serveAgent(conn net.Conn) {
	session := muxado.NewTypedStreamSession(muxado.Server(conn, nil))
	s.update(func() { s.sessions[session] = struct{}{} })
	defer s.update(func() {
		delete(s.sessions, session)
		if s.bound == session {
			s.bound = nil
		}
	})
	for {
		stream, err := session.AcceptTypedStream()
		if err != nil {
			return
		}
		go func() {
			defer stream.Close()
			if stream.StreamType() == muxado.NewHeartbeatConfig().Type {
				_, _ = io.Copy(stream, stream)
				return
			}
			var r request
			if json.NewDecoder(stream).Decode(&r) == nil {
				_ = json.NewEncoder(stream).Encode(s.answer(session, stream.StreamType(), r))
			}
		}()
	}
}

// request holds the fields that matter of a login or a request for an endpoint.
type request struct {
	Proto string
	Opts  struct{ URL string }
	Extra struct{ Authtoken string }
}

func (s *Service) answer(session muxado.TypedStreamSession, kind muxado.StreamType, r request) map[string]any {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kind == streamAuth && s.onLogin != nil {
		s.onLogin()
	}
	for kind == streamAuth && s.held {
		s.changed.Wait()
	}
	switch {
	case s.refusals[kind] != "":
		return map[string]any{"Error": s.refusals[kind]}
	case kind == streamAuth && r.Extra.Authtoken != s.Token:
		return map[string]any{"Error": "The authtoken " + r.Extra.Authtoken + " is not valid.\n\nERR_NGROK_107\n"}
	case kind == streamAuth:
		return map[string]any{"Version": "3", "ClientId": "agent"}
	case kind == streamBind:
		s.bound, s.requested = session, r.Opts.URL
		return map[string]any{"Id": endpointID, "URL": s.URL, "Proto": r.Proto, "Opts": r.Opts}
	}
	return map[string]any{}
}

func (s *Service) serveVisitor(visitor net.Conn) {
	defer visitor.Close()
	stream, err := s.open(streamProxy)
	if err != nil {
		return
	}
	header, _ := json.Marshal(map[string]string{
		"Id": endpointID, "ClientAddr": visitor.RemoteAddr().String(), "Proto": "https",
	})
	_, _ = stream.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...))
	go func() {
		_, _ = io.Copy(stream, visitor)
		stream.Close()
	}()
	_, _ = io.Copy(visitor, stream)
}

func listen(t testing.TB, serve func(net.Conn)) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

// onlyDialer dials its own address and refuses every other.
type onlyDialer string

func (d onlyDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d onlyDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if address != string(d) {
		return nil, fmt.Errorf("tunneltest: %s is not the stand-in", address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}
