package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// A release sets these with -ldflags "-X main.version=... -X main.commit=...".
var version, commit string

type versionCommand struct{}

func (versionCommand) Run(s streams) error {
	_, err := fmt.Fprintln(s.out, versionLine())
	return err
}

func versionLine() string {
	var builtVersion, builtCommit string
	if info, ok := debug.ReadBuildInfo(); ok {
		builtVersion = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				builtCommit = setting.Value
			}
		}
	}
	return fmt.Sprintf("straum %s (commit %.12s, %s, %s/%s)",
		cmp.Or(version, builtVersion, "unknown"), cmp.Or(commit, builtCommit, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
