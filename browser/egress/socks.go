package egress

import (
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"
	"strings"
)

// The part of SOCKS5 (RFC 1928) that Chromium speaks: CONNECT, with no login.
const (
	socksVersion   = 5
	methodNone     = 0
	methodRefused  = 0xff
	commandConnect = 1

	addressIPv4 = 1
	addressName = 3
	addressIPv6 = 4

	replyConnected   = 0
	replyNotAllowed  = 2
	replyUnreachable = 4
	replyUnsupported = 7
)

var errNotSOCKS = errors.New("not a SOCKS5 CONNECT request")

// socksReader keeps its first error, and yields zeros from then on. It never
// reads ahead, so what follows the request stays on the connection.
type socksReader struct {
	from io.Reader
	err  error
}

func (r *socksReader) take(count byte) []byte {
	data := make([]byte, count)
	if r.err == nil {
		_, r.err = io.ReadFull(r.from, data)
	}
	return data
}

// readRequest greets a client and returns where it wants to go.
func readRequest(client io.ReadWriter) (host string, port uint16, err error) {
	in := socksReader{from: client}
	greeting := in.take(2)
	if greeting[0] != socksVersion {
		return "", 0, errNotSOCKS
	}
	if !slices.Contains(in.take(greeting[1]), methodNone) {
		_, _ = client.Write([]byte{socksVersion, methodRefused})
		return "", 0, errNotSOCKS
	}
	if _, err := client.Write([]byte{socksVersion, methodNone}); err != nil {
		return "", 0, err
	}

	head := in.take(4)
	switch head[3] {
	case addressName:
		host = canonical(string(in.take(in.take(1)[0])))
	case addressIPv4:
		host = netip.AddrFrom4([4]byte(in.take(4))).String()
	case addressIPv6:
		host = netip.AddrFrom16([16]byte(in.take(16))).String()
	}
	port = binary.BigEndian.Uint16(in.take(2))
	if in.err != nil || head[0] != socksVersion || head[1] != commandConnect || !isHost(host) {
		reply(client, replyUnsupported)
		return "", 0, errNotSOCKS
	}
	return host, port, nil
}

// isHost keeps out whatever could change the meaning of a message or of a
// request to the upstream proxy.
func isHost(host string) bool {
	return host != "" && !strings.ContainsFunc(host, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`/\@?#%<>[]`, r)
	})
}

// reply ignores a failed write, which the next read reports.
func reply(client io.Writer, code byte) {
	_, _ = client.Write([]byte{socksVersion, code, 0, addressIPv4, 0, 0, 0, 0, 0, 0})
}
