package api

import "fmt"

// Format is a way to write a body. Its value is the name that users give it.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

// MediaType is what to accept in order to get f.
func (f Format) MediaType() string {
	switch f {
	case JSON:
		return "application/json"
	case CSV:
		return "text/csv"
	default:
		return "text/plain"
	}
}

// UnmarshalText reads a format's name.
func (f *Format) UnmarshalText(name []byte) error {
	switch named := Format(name); named {
	case Table, JSON, CSV:
		*f = named
		return nil
	default:
		return fmt.Errorf("%q is not a format; give table, json or csv", name)
	}
}
