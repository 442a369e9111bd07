package main

import (
	"cmp"
	"fmt"
	"os"

	"straum/http/client"
)

const (
	defaultAddress = "127.0.0.1:8080"
	defaultURL     = "http://" + defaultAddress
)

// serverFlags say which running Straum a command calls.
type serverFlags struct {
	URL string `default:"http://${address}" env:"STRAUM_URL" help:"The address of a running Straum."`
}

// Validate makes an address that is no URL wrong usage.
func (f *serverFlags) Validate() error {
	_, err := f.connect()
	return err
}

func (f *serverFlags) connect() (*client.Client, error) {
	server, err := client.New(cmp.Or(f.URL, defaultURL), os.Getenv("STRAUM_TOKEN"))
	if err != nil {
		return nil, fmt.Errorf("--url or STRAUM_URL: %w", err)
	}
	return server, nil
}
