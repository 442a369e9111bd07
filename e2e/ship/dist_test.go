//go:build ship

package ship

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"straum/e2e/pgtest"
	"straum/e2e/process"
)

// emulators names the program that runs each architecture's binary on another.
var emulators = map[string]string{"amd64": "qemu-x86_64", "arm64": "qemu-aarch64"}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(root, path))
	must(t, err)
	return path
}

// distBinary returns the command that runs what `make dist` made for an architecture.
func distBinary(t *testing.T, arch string) process.Binary {
	path := absolute(t, "dist/straum-linux-"+arch)
	if arch == runtime.GOARCH {
		return process.Binary{path}
	}
	return process.Binary{emulators[arch], path}
}

func inDir(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return cmd
}

// freshClone clones the last commit from a git URL.
func freshClone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	output(t, exec.Command("git", "clone", "--quiet", "file://"+absolute(t, "."), dir))
	return dir
}

func TestDistBinaries(t *testing.T) {
	if checked := output(t, inDir(root+"/dist", "sha256sum", "--check", "SHA256SUMS")); strings.Count(checked, ": OK") != len(emulators) {
		t.Errorf("SHA256SUMS covers only\n%s", checked)
	}
	commit := output(t, inDir(root, "git", "rev-parse", "HEAD"))[:12]
	for arch := range emulators {
		binary := distBinary(t, arch)
		want := regexp.MustCompile(`^straum \S+ \(commit ` + commit + `, go\S+, linux/` + arch + `\)\n$`)
		if version := output(t, binary.Command(t.Context(), "version")); !want.MatchString(version) {
			t.Errorf("the version is %q, want %s", version, want)
		}

		path := binary[len(binary)-1]
		file, err := elf.Open(path)
		must(t, err)
		if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Errorf("%s is not static", path)
		}
		must(t, file.Close())
		info, err := buildinfo.ReadFile(path)
		must(t, err)
		if !slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return strings.HasSuffix(m.Path, "x509roots/fallback") }) {
			t.Errorf("%s has no CA roots", path)
		}
	}
}

func TestDistRunsTheDemo(t *testing.T) {
	content, err := os.ReadFile(distBinary(t, runtime.GOARCH)[0])
	must(t, err)
	path := filepath.Join(t.TempDir(), "straum")
	must(t, os.WriteFile(path, content, 0o700))
	checkDemo(t, path)
}

func TestDistInstallsFromAClone(t *testing.T) {
	clone, prefix := freshClone(t), t.TempDir()
	output(t, inDir(clone, "make", "install", "PREFIX="+prefix))
	must(t, os.RemoveAll(clone))
	checkDemo(t, filepath.Join(prefix, "bin", "straum"))
}

// checkDemo runs a binary's demo in its own folder, and asks with the same binary.
func checkDemo(t *testing.T, path string) {
	t.Helper()
	binary := process.Binary{path}
	cmd := binary.Command(context.Background(), "demo", "--listen", "127.0.0.1:0")
	cmd.Dir, cmd.Env = filepath.Dir(path), append(cmd.Env, "STRAUM_PG_BIN="+pgtest.BinDirs(t)[0])
	demo := launch(t, cmd)
	must(t, demo.AwaitReady(t.Context()))
	answer := output(t, binary.Command(t.Context(), "ask", "--url", demo.URL, "SELECT borough, trips FROM trips GROUP BY borough"))
	if !regexp.MustCompile(`(?m)^Manhattan +\| +[1-9]`).MatchString(answer) {
		t.Errorf("the demo answers\n%s", answer)
	}
}

func TestDistPassesTheScripts(t *testing.T) {
	for arch := range emulators {
		t.Run(arch, func(t *testing.T) {
			binary := distBinary(t, arch)
			last := len(binary) - 1
			scripts := inDir(root, "go", "test", "-tags", "gms_pure_go,netgo,osusergo", "-count=1", "-timeout=30m", "-v", "-run", "^TestScripts$", "./e2e")
			scripts.Env = append(os.Environ(), "STRAUM_BIN="+binary[last], "STRAUM_LAUNCHER="+strings.Join(binary[:last], " "))
			passed := strings.Count(output(t, scripts), "--- PASS: TestScripts/")
			if passed == 0 {
				t.Error("no script ran")
			}
			t.Logf("%d passed", passed)
		})
	}
}

// Each build has its own folder. The first also has an empty cache, and settings that must not get through.
func TestDistIsReproducible(t *testing.T) {
	var sums [2][]byte
	for i, env := range [][]string{{"GOCACHE=" + t.TempDir(), "GOAMD64=v3", "CGO_CFLAGS=-O0", "TZ=Asia/Tokyo"}, nil} {
		clone := freshClone(t)
		build := inDir(clone, "make", "dist")
		build.Env = append(os.Environ(), env...)
		output(t, build)
		var err error
		sums[i], err = os.ReadFile(filepath.Join(clone, "dist", "SHA256SUMS"))
		must(t, err)
	}
	if !bytes.Equal(sums[0], sums[1]) {
		t.Errorf("one commit gave\n%sand\n%s", sums[0], sums[1])
	}
}
