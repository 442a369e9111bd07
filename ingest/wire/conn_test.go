package wire

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestNoPauseBetweenTLSRecords(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	trusting := web.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	trusting.ServerName, trusting.Time = "127.0.0.1", func() time.Time { return web.Certificate().NotBefore }
	config, err := pgconn.ParseConfig("")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer near.Close()
		go func() {
			server := tls.Server(far, web.TLS)
			for err := error(nil); err == nil; {
				_, err = server.Write([]byte{CopyData, 0, 0, 0, 4})
			}
		}()
		pg, err := pgconn.Construct(&pgconn.HijackedConn{Conn: tls.Client(near, trusting), Config: config})
		if err != nil {
			t.Fatal(err)
		}
		conn, err := TakeOver(t.Context(), pg)
		if err != nil {
			t.Fatal(err)
		}
		conn.Gather = true
		began := time.Now()
		for range 3 {
			if _, _, err := conn.Next(); err != nil || time.Since(began) > 0 {
				t.Fatalf("paused for %s: %v", time.Since(began), err)
			}
		}
	})
}
