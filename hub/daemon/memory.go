package daemon

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"

	"pairhub/hub/store"
	"pairhub/hub/wire"
)

const memoryFormat = 1

// memory is what a daemon remembers, so that agents find it where it was.
type memory struct {
	Port            int `json:"port"`
	TunnelLocalPort int `json:"tunnelLocalPort,omitempty"`
	// Tunnel is the tunnel that should be open.
	Tunnel *wire.TunnelRequest `json:"tunnel,omitempty"`
}

func (p Paths) recall() (remembered memory, err error) {
	err = store.ReadJSON(p.data("daemon.json"), memoryFormat, &remembered)
	return remembered, err
}

func (p Paths) remember(what memory) error {
	return store.WriteJSON(p.data("daemon.json"), memoryFormat, what)
}

func listenAt(port int) (net.Listener, error) {
	return net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
}

// listenNear takes the remembered port if it can, and else a random one below
// the range that systems give to outgoing connections.
func listenNear(remembered int) (listener net.Listener, err error) {
	if remembered != 0 {
		if listener, err = listenAt(remembered); err == nil {
			return listener, nil
		}
		slog.Warn("the port used last time is taken; agents need the new one", "port", remembered)
	}
	for range 50 {
		if listener, err = listenAt(10000 + rand.IntN(22768)); err == nil {
			break
		}
	}
	return listener, err
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }
