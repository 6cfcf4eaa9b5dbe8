package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"

	"pairhub/hub/wire"
)

const maxUpstreamReply = 64 << 10

// upstreamError is a failure at the upstream proxy, in words that name neither
// its address nor its credentials.
type upstreamError struct{ what string }

func (e *upstreamError) Error() string { return "the upstream proxy " + e.what }

// chain returns the way to dial through another proxy. A nil trust is the system's.
func chain(upstream *url.URL, trust *tls.Config) (dialFunc, error) {
	through := func(defaultPort string, dial dialFunc) dialFunc {
		address := net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), defaultPort))
		return func(ctx context.Context, network, target string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
				return nil, &upstreamError{"has a certificate that is not trusted"}
			} else if err != nil {
				return nil, &upstreamError{"could not be reached"}
			}
			stop := context.AfterFunc(ctx, func() { conn.Close() })
			tunnel, err := connect(conn, upstream.User, target)
			if !stop() {
				err = &upstreamError{"did not answer in time"}
			}
			if err != nil {
				conn.Close()
				return nil, err
			}
			return tunnel, nil
		}
	}
	switch scheme := upstream.Scheme; {
	case upstream.Hostname() == "":
	case scheme == "http":
		return through("80", new(net.Dialer).DialContext), nil
	case scheme == "https":
		return through("443", (&tls.Dialer{Config: trust}).DialContext), nil
	case scheme == "socks5", scheme == "socks5h":
		socks, err := proxy.FromURL(upstream, proxy.Direct)
		return func(ctx context.Context, network, target string) (net.Conn, error) {
			conn, err := socks.(proxy.ContextDialer).DialContext(ctx, network, target)
			if err != nil {
				return nil, &upstreamError{"is down, or refused the credentials or the connection"}
			}
			return conn, nil
		}, err
	}
	return nil, wire.Usage("The proxy must be an http, https or socks5 URL",
		"Write it as socks5://user:password@host:1080 or http://host:3128.")
}

// connect asks an HTTP proxy for a tunnel to target.
func connect(conn net.Conn, user *url.Userinfo, target string) (net.Conn, error) {
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{},
	}
	if user != nil {
		password, _ := user.Password()
		login := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	if err := request.Write(conn); err != nil {
		return nil, &upstreamError{"closed the connection"}
	}
	in := bufio.NewReader(io.LimitReader(conn, maxUpstreamReply))
	response, err := http.ReadResponse(in, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, &upstreamError{"did not answer in HTTP"}
	}
	if code := response.StatusCode; code/100 != 2 {
		return nil, &upstreamError{fmt.Sprintf("answered %d %s", code, http.StatusText(code))}
	}
	return &tunnelConn{conn, io.MultiReader(io.LimitReader(in, int64(in.Buffered())), conn)}, nil
}

// tunnelConn yields first what was read along with the proxy's reply.
type tunnelConn struct {
	net.Conn
	in io.Reader
}

func (c *tunnelConn) Read(data []byte) (int, error) { return c.in.Read(data) }
