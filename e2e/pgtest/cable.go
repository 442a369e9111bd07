package pgtest

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"straum/ingest/localpg"
)

// Cable relays connections to a server on loopback, and has the faults of a network.
type Cable struct {
	port int
	cuts atomic.Int32

	mu      sync.Mutex
	servers []*localpg.Server
	garble  [2][]byte
}

// NewCable returns a Cable to a server, until the test ends.
func NewCable(t testing.TB, s *localpg.Server) *Cable {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	c := &Cable{port: listener.Addr().(*net.TCPAddr).Port, servers: []*localpg.Server{s}}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.connect(near)
		}
	}()
	return c
}

// DSN turns a DSN of the server into one that goes through the Cable.
func (c *Cable) DSN(s *localpg.Server, dsn string) string {
	return strings.Replace(dsn, fmt.Sprintf(":%d/", s.Port), fmt.Sprintf(":%d/", c.port), 1)
}

// Cut silences the connections made so far.
func (c *Cable) Cut() { c.cuts.Add(1) }

// Route leads each next connection to the next of servers, and the rest to the last.
func (c *Cable) Route(servers ...*localpg.Server) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.servers = servers
}

// Garble replaces a text by another of its length in what the server sends.
func (c *Cable) Garble(from, to string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.garble = [2][]byte{[]byte(from), []byte(to)}
}

func (c *Cable) connect(near net.Conn) {
	c.mu.Lock()
	port := c.servers[0].Port
	c.servers = c.servers[min(1, len(c.servers)-1):]
	c.mu.Unlock()
	far, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		near.Close()
		return
	}
	go c.relay(near, far, c.cuts.Load(), c.garbled)
	go c.relay(far, near, c.cuts.Load(), func(sent []byte) []byte { return sent })
}

func (c *Cable) garbled(sent []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.garble[0]) == 0 {
		return sent
	}
	return bytes.ReplaceAll(sent, c.garble[0], c.garble[1])
}

func (c *Cable) relay(dst, src net.Conn, cuts int32, change func([]byte) []byte) {
	defer dst.Close()
	for buffer := make([]byte, 1<<16); ; {
		n, err := src.Read(buffer)
		if c.cuts.Load() != cuts {
			_, _ = io.Copy(io.Discard, src)
			return
		}
		if _, failed := dst.Write(change(buffer[:n])); err != nil || failed != nil {
			return
		}
	}
}
