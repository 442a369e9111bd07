//go:build ship

package ship

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"testing"
	"time"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

// credentials are a private CA, and its certificate for 127.0.0.1 with the key, all as PEM.
type credentials struct{ ca, certificate, key string }

func newCredentials(t *testing.T) credentials {
	t.Helper()
	encode := func(kind string, der []byte, err error) string {
		must(t, err)
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	expiry := time.Now().Add(24 * time.Hour)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "private CA"}, NotAfter: expiry,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "server"}, NotAfter: expiry, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}

	var c credentials
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	c.ca = encode("CERTIFICATE", der, err)
	der, err = x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), caKey)
	c.certificate = encode("CERTIFICATE", der, err)
	der, err = x509.MarshalECPrivateKey(key)
	c.key = encode("EC PRIVATE KEY", der, err)
	return c
}

// newSecureShop is newShop on a server with TLS. The site's DSN asks for verify-full.
func newSecureShop(t *testing.T, c credentials) *harness.Site {
	t.Helper()
	server := pgtest.Own(t, localpg.Options{})
	admin := pgtest.Connect(t, server.DSN("postgres"))
	for setting, content := range map[string]string{"ssl_cert_file": c.certificate, "ssl_key_file": c.key} {
		path, err := server.WriteFile(setting, []byte(content))
		must(t, err)
		pgtest.Exec(t, admin, fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", setting, path))
	}
	pgtest.Exec(t, admin, "ALTER SYSTEM SET ssl = on")
	must(t, server.Restart(t.Context()))
	site := newShop(t, server)
	site.DSN = fmt.Sprintf("host=127.0.0.1 port=%d dbname=%s user=%s password=%s sslmode=verify-full",
		server.Port, site.Database, site.Role, harness.Password)
	return site
}

// checkEncrypted fails unless Straum has connections, and all use TLS.
func checkEncrypted(t *testing.T, site *harness.Site) {
	t.Helper()
	const query = "SELECT bool_and(ssl) IS TRUE FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = $1"
	var encrypted bool
	must(t, site.Conn.QueryRow(site.Context(), query, site.Role).Scan(&encrypted))
	if !encrypted {
		t.Error("Straum's connections do not all use TLS")
	}
}
