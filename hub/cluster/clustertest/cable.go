package clustertest

import (
	"io"
	"net"
	"sync"
)

// Cable is a way to the server that a test can pull without either end noticing.
type Cable struct {
	URL string

	mu     sync.Mutex
	pulled bool
	conns  []net.Conn
	// fuse counts down the bytes until the connections break.
	fuse int
}

// Cable makes a new way to the server.
func (s *Server) Cable() *Cable {
	s.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	c, addr := &Cable{URL: "nats://" + listener.Addr().String()}, s.Addr
	s.t.Cleanup(func() {
		listener.Close()
		c.Plug()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", addr)
			if err != nil {
				client.Close()
				continue
			}
			c.mu.Lock()
			c.conns = append(c.conns, client, server)
			c.mu.Unlock()
			go c.carry(client, server)
			go c.carry(server, client)
		}
	}()
	return c
}

// Pull makes all that is sent from now on vanish.
func (c *Cable) Pull() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pulled = true
}

// BreakAfter ends the connections once, when that many more bytes have passed.
func (c *Cable) BreakAfter(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fuse = bytes
}

// Plug ends the connections so far, and lets new ones work.
func (c *Cable) Plug() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		conn.Close()
	}
	c.pulled, c.conns = false, nil
}

func (c *Cable) carry(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	for data := make([]byte, 64<<10); ; {
		count, err := from.Read(data)
		if err != nil {
			return
		}
		c.mu.Lock()
		pulled, blown := c.pulled, c.fuse > 0 && c.fuse <= count
		c.fuse -= count
		c.mu.Unlock()
		if blown {
			c.Plug()
		} else if !pulled {
			_, _ = to.Write(data[:count])
		}
	}
}
