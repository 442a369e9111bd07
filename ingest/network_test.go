package ingest_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

// cable relays connections to a server. Cutting it silences those made so far.
type cable struct {
	port int
	cuts atomic.Int32
}

func newCable(t *testing.T, s *localpg.Server) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	c := &cable{port: listener.Addr().(*net.TCPAddr).Port}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", s.Port))
			if err != nil {
				near.Close()
				continue
			}
			go c.relay(near, far, c.cuts.Load())
			go c.relay(far, near, c.cuts.Load())
		}
	}()
	return c
}

func (c *cable) relay(dst, src net.Conn, cuts int32) {
	defer dst.Close()
	for buffer := make([]byte, 1<<16); ; {
		n, err := src.Read(buffer)
		if c.cuts.Load() != cuts {
			_, _ = io.Copy(io.Discard, src)
			return
		}
		if _, failed := dst.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}

func TestSilentNetwork(t *testing.T) {
	t.Parallel()
	s := pgtest.Shared(t)
	r, c := newRig(t, s, plain, byKind), newCable(t, s)
	r.options.DSN = func() (string, error) {
		return strings.Replace(r.dsn(), fmt.Sprintf(":%d/", s.Port), fmt.Sprintf(":%d/", c.port), 1), nil
	}
	r.start()
	c.cuts.Add(1)
	cut := time.Now()
	r.exec(write)
	for state, err := r.Current(); err == nil; state, err = r.Current() {
		if state.AsOf.After(cut) || time.Since(cut) > patience {
			t.Fatalf("%s after the cut, as_of is %s after it", time.Since(cut), state.AsOf.Sub(cut))
		}
		time.Sleep(20 * time.Millisecond)
	}
	r.awaitFailure("PostgreSQL has not answered for 15 s")
	r.awaitStarts(2)
	r.agree(2)
}

func TestOverVerifiedTLS(t *testing.T) {
	// httptest has a certificate for 127.0.0.1.
	web := httptest.NewTLSServer(nil)
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	alone(t, nil, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain+`INSERT INTO t (id, n) SELECT i, i FROM generate_series(100, 9000) i`, byKind)
		file, err := s.WriteFile("server.pem", append(
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...))
		if err != nil {
			t.Fatal(err)
		}
		for _, setting := range []string{"ssl_cert_file = '" + file + "'", "ssl_key_file = '" + file + "'", "ssl = on"} {
			r.exec(`ALTER SYSTEM SET ` + setting)
		}
		r.exec(`SELECT pg_reload_conf()`)
		r.options.DSN = func() (string, error) {
			address, _, _ := strings.Cut(r.dsn(), "?")
			return address + "?sslmode=verify-full&sslrootcert=" + file, nil
		}
		r.plan()
		r.launch()
		r.awaitStarts(1)
		r.exec(write)
		r.agree(1)
	})
}
