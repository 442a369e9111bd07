package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"straum/tables"
)

const (
	defaultReadTimeout = 10 * time.Second
	// idleTimeout outlasts the 90 s of Go's client, so that the client closes first.
	idleTimeout   = 2 * time.Minute
	largestHeader = 64 << 10
)

// Options say where and how to listen.
type Options struct {
	// Address is a host and a port.
	Address string
	// CertFile and KeyFile, unless empty, turn TLS on.
	CertFile, KeyFile string
	// ReadTimeout is how long a request may take to arrive; 0 is 10 s.
	ReadTimeout time.Duration
	Log         *slog.Logger
}

// Server is a bound address.
type Server struct {
	listener net.Listener
	url      string
	hosts    hostCheck
	options  Options
}

// Listen binds the address, so that a wrong one fails before any other work starts.
func Listen(ctx context.Context, o Options) (*Server, error) {
	var secure *tls.Config
	if o.CertFile != "" {
		certificate, err := loadCertificate(o.CertFile, o.KeyFile, o.Log)
		if err != nil {
			return nil, err
		}
		secure = &tls.Config{GetCertificate: certificate.get, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Address)
	if err != nil {
		return nil, fmt.Errorf("%w; give another address with --listen", err)
	}
	bound := listener.Addr()
	s := &Server{listener: listener, url: "http://" + bound.String(), options: o}
	if secure != nil {
		s.listener, s.url = tls.NewListener(listener, secure), "https://"+bound.String()
	}
	if tcp, ok := bound.(*net.TCPAddr); ok && tcp.IP.IsLoopback() {
		s.hosts = hostCheck{address: bound.String(), name: hostname(o.Address)}
	}
	return s, nil
}

// URL returns the address that was bound.
func (s *Server) URL() string { return s.url }

// Close frees the address of a Server that is not serving.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers requests until ctx ends. It then stops accepting and waits for
// those in flight, unless patience ends too.
func (s *Server) Serve(ctx, patience context.Context, feed tables.Feed, engine Engine) error {
	handler := newHandler(feed, engine, s.hosts, s.options.Log)
	server := &http.Server{
		Handler: handler,
		// net/http lifts this deadline once the body is read, so it cuts no long ask.
		ReadTimeout:    cmp.Or(s.options.ReadTimeout, defaultReadTimeout),
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: largestHeader,
		ErrorLog:       slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(s.listener) }()
	select {
	case err := <-ended:
		return errors.Join(fmt.Errorf("cannot serve %s: %w", s.url, err), server.Close())
	case <-ctx.Done():
	}
	handler.stopping.Store(true)
	err := server.Shutdown(patience)
	<-ended
	if err != nil && patience.Err() != nil {
		return errors.Join(errors.New("stopped without waiting for the asks in flight"), server.Close())
	}
	return err
}
