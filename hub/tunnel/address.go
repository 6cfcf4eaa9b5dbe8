package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"pairhub/hub/wire"
)

func (t *Tunnel) openAddress(ctx context.Context, options Options) error {
	address := strings.TrimSpace(options.Listen)
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return wire.Usage(fmt.Sprintf("--listen %q is not HOST:PORT", wire.OneLine(address, 100)),
			"Write it as 192.168.1.20:8443, 0.0.0.0:8443 or [::1]:8443.")
	}
	public, err := parsePublicURL(options.PublicURL)
	if err != nil {
		return err
	}
	if public == "" && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return wire.Usage("--listen "+address+" is every address of this machine, so agents cannot be told one",
			"Add --public-url with the address that agents use, or listen on that address alone.")
	}
	certificate, err := loadCertificate(options.TLSCert, options.TLSKey)
	if err != nil {
		return err
	}
	if certificate != nil && public == "" && certificate.Leaf.VerifyHostname(host) != nil {
		return wire.Usage("The certificate is not valid for "+wire.OneLine(host, 100),
			"Add --public-url with a name that it is valid for.")
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return listenFailure(address, err)
	}
	t.Listener, t.port = boundListener{listener, t.life}, listener.Addr().(*net.TCPAddr).Port
	scheme := "http"
	if certificate != nil {
		scheme = "https"
		t.Listener = tls.NewListener(t.Listener, &tls.Config{Certificates: []tls.Certificate{*certificate}})
	}
	if t.url = public; public == "" {
		t.url = (&url.URL{Scheme: scheme, Host: net.JoinHostPort(host, strconv.Itoa(t.port))}).String()
	}
	return nil
}

func parsePublicURL(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil ||
		strings.ContainsAny(text, "?#") || net.ParseIP(u.Hostname()).IsUnspecified() {
		return "", wire.Usage("--public-url must be an http or https address that agents can reach, with no login or query",
			"Write it as https://hub.example.com or http://192.168.1.20:8443.")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func loadCertificate(certFile, keyFile string) (*tls.Certificate, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, wire.Usage("--tls-cert and --tls-key go together", "Give both files, or neither.")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, wire.Usage("Could not load the certificate: "+err.Error(),
			"--tls-cert takes a PEM certificate chain, and --tls-key its PEM private key with no password.")
	}
	if end := certificate.Leaf.NotAfter; time.Now().After(end) {
		return nil, wire.Usage("The certificate expired on "+end.Format(time.DateOnly), "Renew it.")
	}
	return &certificate, nil
}

func listenFailure(address string, err error) error {
	message := "Could not listen on " + wire.OneLine(address, 100) + ": "
	_, unknownName := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return wire.Fail(wire.CodeConflict, message+"the port is in use", "Stop what uses it, or choose another port.")
	case errors.Is(err, os.ErrPermission):
		return wire.Usage(message+"permission denied", "Choose a port from 1024 up.")
	case errors.Is(err, syscall.EADDRNOTAVAIL), unknownName:
		return wire.Usage(message+"that is not an address of this machine",
			"Listen on one that is, and give the outside address as --public-url.")
	}
	return wire.Fail(wire.CodeInternal, message+err.Error(), "Try another address.")
}

// boundListener makes connections that end when life does.
type boundListener struct {
	net.Listener
	life context.Context
}

func (l boundListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return boundConn{conn.(*net.TCPConn), context.AfterFunc(l.life, func() { conn.Close() })}, nil
}

type boundConn struct {
	*net.TCPConn
	release func() bool
}

func (c boundConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}
