package http

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// certificate is a key pair on disk, which may be renewed while Straum runs.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu sync.Mutex
	// seen is what the files held at the last look, whether or not it was sound.
	seen    pemPair
	current *tls.Certificate
}

type pemPair struct{ cert, key string }

func loadCertificate(certFile, keyFile string, log *slog.Logger) (*certificate, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile, log: log}
	return c, c.refresh()
}

// get looks at the files for each handshake, which costs far more than that. A
// renewal changes one file and then the other, so the last sound pair serves on.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		c.log.Warn(fmt.Sprintf("%v; serving the last good certificate", err))
	}
	return c.current, nil
}

// refresh fails only once for each state of the files.
func (c *certificate) refresh() error {
	cert, certErr := os.ReadFile(c.certFile)
	key, keyErr := os.ReadFile(c.keyFile)
	found := pemPair{cert: string(cert), key: string(key)}
	if c.current != nil && found == c.seen {
		return nil
	}
	c.seen = found
	pair, err := tls.X509KeyPair(cert, key)
	if err = cmp.Or(certErr, keyErr, err); err != nil {
		return fmt.Errorf("cannot use --tls-cert %s with --tls-key %s: %w", c.certFile, c.keyFile, err)
	}
	c.current = &pair
	return nil
}
