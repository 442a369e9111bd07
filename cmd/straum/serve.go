package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"straum/ingest"
	"straum/limits"
	"straum/sqlengine"
)

// mostLoadConnections is far past what speeds a load up, and short of using up a
// server's default max_connections.
const mostLoadConnections = 64

// serviceFlags say how a spec is followed and served.
type serviceFlags struct {
	Listen   string `default:"${address}" help:"The address of the HTTP server."`
	PgListen string `placeholder:"ADDRESS" help:"Also speak PostgreSQL's protocol, on this address. Off loopback it needs --access and TLS."`
	TLSCert  string `placeholder:"PATH" help:"Serve only TLS, with this PEM certificate, read again when it is renewed."`
	TLSKey   string `placeholder:"PATH" help:"The certificate's private key."`

	MaxLag             seconds      `default:"30" help:"Seconds behind PostgreSQL before /readyz fails."`
	MaxRetainedWAL     limits.Size  `default:"4Gi" help:"WAL held for the slot before Straum starts over. Sizes take Ki, Mi, Gi and Ti."`
	MaxTransactionRows int          `default:"100000" help:"Rows of the spec's tables that one transaction may change before Straum starts over. 0 is no limit."`
	MaxPageMemory      limits.Size  `default:"1Gi" help:"With --wal physical: the pages and open transactions held."`
	MaxMemory          *limits.Size `placeholder:"SIZE" help:"All the memory that Straum holds. Without it: 80% of the cgroup's limit, else of the machine's."`
	LoadConnections    int          `default:"2" help:"Parallel COPY streams in a load."`
	ServeStale         seconds      `default:"0s" help:"How old the last good state may grow while it is served during a start-over."`

	QueryTimeout seconds `default:"30s" help:"How long one ask may take."`
	MaxRows      int     `default:"1000000" help:"How many rows one answer may have."`
}

func (f *serviceFlags) check() error {
	var problems []error
	require := func(holds bool, message string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(message, args...))
		}
	}
	require((f.TLSCert == "") == (f.TLSKey == ""), "--tls-cert and --tls-key go together; give both or neither")
	require(f.MaxLag >= seconds(time.Second), "--max-lag must be 1 second or more, since lag is measured once a second")
	require(f.MaxRetainedWAL > 0, "--max-retained-wal must be more than 0; give a size such as 4Gi")
	require(f.MaxTransactionRows >= 0, "--max-transaction-rows must not be negative; give 0 for no limit")
	require(f.MaxPageMemory > 0, "--max-page-memory must be more than 0; give a size such as 1Gi")
	require(f.MaxMemory == nil || *f.MaxMemory > 0, "--max-memory must be more than 0; give a size such as 2Gi, or leave it out")
	require(f.LoadConnections >= 1 && f.LoadConnections <= mostLoadConnections, "--load-connections must be from 1 to %d", mostLoadConnections)
	require(f.QueryTimeout > 0, "--query-timeout must be more than 0; give a time such as 30s")
	require(f.MaxRows > 0, "--max-rows must be 1 or more")
	return errors.Join(checkAddresses(f.Listen, f.PgListen), errors.Join(problems...))
}

func checkAddresses(listen, pgListen string) error {
	return errors.Join(checkAddress("--listen", listen, defaultAddress), checkAddress("--pg-listen", cmp.Or(pgListen, demoWireAddress), demoWireAddress))
}

func checkAddress(flag, address, example string) error {
	_, port, splitErr := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || splitErr != nil {
		return fmt.Errorf("%s %q is not a host and a port; give an address such as %s", flag, address, example)
	}
	return nil
}

// maxMemory is 0 for the default.
func (f *serviceFlags) maxMemory() int64 {
	if f.MaxMemory == nil {
		return 0
	}
	return int64(*f.MaxMemory)
}

func (f *serviceFlags) followOptions(dsn func() (string, error), wal ingest.WAL, publication string, log *slog.Logger) ingest.Options {
	return ingest.Options{
		DSN:                dsn,
		WAL:                wal,
		MaxPageMemory:      int64(f.MaxPageMemory),
		Publication:        publication,
		MaxLag:             time.Duration(f.MaxLag),
		MaxRetainedWAL:     int64(f.MaxRetainedWAL),
		MaxMemory:          f.maxMemory(),
		MaxTransactionRows: f.MaxTransactionRows,
		LoadConnections:    f.LoadConnections,
		ServeStale:         time.Duration(f.ServeStale),
		Log:                log,
	}
}

func (f *serviceFlags) newEngine(s *service) *sqlengine.Engine {
	return sqlengine.New(s.feed, sqlengine.Options{
		Timeout: time.Duration(f.QueryTimeout), MaxRows: f.MaxRows, SpareMemory: s.SpareMemory, Guarded: s.guard != nil, Sources: s.sources, Log: s.log,
	})
}

// serve follows and answers until a signal comes.
func (f *serviceFlags) serve(stop signals, server servers, s *service) error {
	server.announce(s.log)
	limits.GovernHeap(s.following, f.maxMemory())

	group, serving := errgroup.WithContext(stop.first)
	if s.follower != nil {
		group.Go(func() error { return s.follower.Run(s.following) })
	}
	if s.guard != nil {
		go s.guard.Run(s.following)
		group.Go(func() error {
			select {
			case err := <-s.misfit:
				return err
			case <-serving.Done():
				return nil
			}
		})
	}
	group.Go(func() error {
		defer s.stopFollowing()
		fronts, serving := errgroup.WithContext(serving)
		fronts.Go(func() error { return server.http.Serve(serving, stop.second, s, s.engine) })
		if server.wire != nil {
			fronts.Go(func() error { return server.wire.Serve(serving, stop.second, s.engine) })
		}
		return fronts.Wait()
	})
	return group.Wait()
}
