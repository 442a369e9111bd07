package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"straum/ingest"
	"straum/limits"
	"straum/tables/spec"
)

// largestFile keeps a wrong path, such as that of a dump, from filling the memory.
const largestFile = limits.Size(spec.MaxBytes)

// sourceFlags are what run and plan must agree on.
type sourceFlags struct {
	File        string     `arg:"" name:"FILE" help:"The spec: a file of CREATE VIEW statements."`
	WAL         ingest.WAL `default:"logical" help:"How changes are read: logical, from a publication, or physical, from the WAL of wal_level = replica."`
	Publication string     `default:"straum" help:"The publication that plan makes and run reads."`
	DSNFile     string     `placeholder:"PATH" help:"A file that holds PostgreSQL's DSN, read again at each connect. Without it: STRAUM_DSN."`
}

func (f *sourceFlags) check() error {
	if f.WAL != ingest.Logical && f.WAL != ingest.Physical {
		return fmt.Errorf("--wal %q is not a way to read the WAL; give logical or physical", f.WAL)
	}
	return checkName("--publication", f.Publication)
}

func (f *sourceFlags) readSpec() (*spec.Spec, error) {
	text, err := readFile(f.File)
	if err != nil {
		return nil, fmt.Errorf("cannot read the spec: %w", err)
	}
	return spec.Parse(f.File, text)
}

// readDSN returns nothing if neither --dsn-file nor STRAUM_DSN is given.
func (f *sourceFlags) readDSN() (string, error) {
	if f.DSNFile == "" {
		return strings.TrimSpace(os.Getenv("STRAUM_DSN")), nil
	}
	text, err := readFile(f.DSNFile)
	if err != nil {
		return "", fmt.Errorf("cannot read --dsn-file: %w", err)
	}
	dsn := strings.TrimSpace(string(text))
	if dsn == "" {
		return "", fmt.Errorf("--dsn-file %s is empty; put a DSN in it, such as %s", f.DSNFile, exampleDSN)
	}
	return dsn, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, int64(largestFile)+1))
	if len(text) > int(largestFile) {
		return nil, fmt.Errorf("%s is over the limit of %s", path, largestFile)
	}
	return text, err
}

// checkName refuses a name that PostgreSQL would refuse or shorten.
func checkName(flag, name string) error {
	const longestName = 63
	if name == "" || len(name) > longestName {
		return fmt.Errorf("%s must be a name of 1 to %d bytes", flag, longestName)
	}
	return nil
}

const exampleDSN = "postgres://straum@localhost/shop"

var (
	dsnPattern = regexp.MustCompile(`(?i)postgres(ql)?://|(^|[\s=])password\s*=`)

	errDSNArgument = errors.New("a DSN must not be on the command line, where other users can read it; put it in STRAUM_DSN, or in a file named by --dsn-file")
)

// holdsDSN finds a DSN before an error about its place can repeat it. The words
// of an ask are the user's data, and may hold anything.
func holdsDSN(args []string) bool {
	return args[0] != "ask" && slices.ContainsFunc(args, dsnPattern.MatchString)
}
