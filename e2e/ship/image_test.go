//go:build ship

package ship

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/e2e/process"
)

// image is the Dockerfile's final stage around a binary of `make dist`, in a
// store of its own. Running it takes root.
type image struct {
	t     *testing.T
	store string
}

func buildImage(t *testing.T, arch string) image {
	t.Helper()
	i := image{t: t, store: t.TempDir()}
	output(t, i.buildah("build", "--pull-never", "--platform=linux/"+arch, "--build-context=binaries="+absolute(t, "dist"), "--tag=straum", root))
	output(t, i.buildah("from", "--pull-never", "--platform=linux/"+arch, "--name=container", "straum"))
	return i
}

func (i image) buildah(args ...string) *exec.Cmd {
	store := []string{"--root=" + i.store + "/root", "--runroot=" + i.store + "/run", "--storage-driver=vfs"}
	cmd := exec.Command("buildah", append(store, args...)...)
	cmd.Env = append(process.Environ(), "BUILDAH_ISOLATION=chroot")
	return cmd
}

// files returns the root folder of the image's container.
func (i image) files() string {
	return strings.TrimSpace(output(i.t, i.buildah("mount", "container")))
}

// straum prepares a command in the container, as the image's user.
func (i image) straum(options []string, args ...string) *exec.Cmd {
	return i.buildah(slices.Concat([]string{"run"}, options, []string{"container", "--", "/straum"}, args)...)
}

// serve starts salesSpec.
func (i image) serve(dsn string, files map[string]string) *process.Server {
	i.t.Helper()
	files["spec.sql"] = salesSpec
	return i.start("STRAUM_DSN="+dsn, files, "run", "/spec.sql", "--listen=127.0.0.1:0")
}

// start runs a server among the container's files and the given ones. It uses
// chroot, because buildah turns a SIGTERM into a SIGKILL.
func (i image) start(variable string, files map[string]string, args ...string) *process.Server {
	i.t.Helper()
	dir := i.files()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(i.t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(i.t, os.WriteFile(path, []byte(content), 0o644))
	}
	run := exec.Command("chroot", append([]string{"--userspec=65532:65532", dir, "/straum"}, args...)...)
	run.Env = []string{variable}
	return launch(i.t, run)
}

func TestDistImageHoldsOnlyTheBinary(t *testing.T) {
	for arch := range emulators {
		i := buildImage(t, arch)
		dir := i.files()
		if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
			t.Errorf("the image holds %v (%v)", entries, err)
		}
		output(t, exec.Command("cmp", dir+"/straum", absolute(t, "dist/straum-linux-"+arch)))

		var inspected struct {
			OCIv1 struct {
				Architecture string
				Config       struct {
					User       string
					Entrypoint []string
				}
			}
		}
		must(t, json.Unmarshal([]byte(output(t, i.buildah("inspect", "--type=image", "straum"))), &inspected))
		if got := inspected.OCIv1; got.Architecture != arch || got.Config.User != "65532:65532" || !slices.Equal(got.Config.Entrypoint, []string{"/straum"}) {
			t.Errorf("the image for %s is %+v", arch, got)
		}
	}
}

func TestDistImageServesOverTLS(t *testing.T) {
	i, c := buildImage(t, runtime.GOARCH), newCredentials(t)
	site := newSecureShop(t, c)
	files := map[string]string{"ca.crt": c.ca, "other.crt": newCredentials(t).ca}
	for _, distrustful := range []string{site.DSN, site.DSN + " sslrootcert=/other.crt"} {
		awaitFailure(t, site, i.serve(distrustful, files), "certificate signed by unknown authority")
	}
	server := i.serve(site.DSN+" sslrootcert=/ca.crt", files)
	checkFollows(t, site, server)
	checkEncrypted(t, site)

	client := []string{"--env=STRAUM_URL=" + server.URL}
	expect := func(got, want string) {
		if !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("got\n%swant %s", got, want)
		}
	}
	expect(output(t, i.straum(client, "status")), `^ready: +yes\n`)
	expect(output(t, i.straum(client, "ask", "--time-zone=Asia/Kolkata", "SELECT timestamptz '2024-01-01 05:30' AS at")), `2024-01-01T00:00:00Z`)

	piped := i.straum(client, "shell")
	piped.Stdin = strings.NewReader(salesAsk + "\n")
	expect(output(t, piped), `4 rows, as of`)
	expect(typeInto(t, i.straum(append(client, "--terminal"), "shell"), salesAsk+"\r", "\\q\r"), `4 rows, as of`)
}

func awaitFailure(t *testing.T, site *harness.Site, server *process.Server, cause string) {
	t.Helper()
	must(t, server.Await(site.Context(), "the log to say "+cause, func() bool { return strings.Contains(server.Log(), cause) }))
}

// typeInto runs the shell on a terminal, types an ask and then a farewell, and returns all that it drew.
func typeInto(t *testing.T, shell *exec.Cmd, ask, farewell string) string {
	t.Helper()
	terminal, err := pty.StartWithSize(shell, &pty.Winsize{Rows: 24, Cols: 100})
	must(t, err)
	defer terminal.Close()
	var drawn strings.Builder
	for _, step := range [][2]string{{`straum> `, ask}, {`(?s)as of.*straum> `, farewell}} {
		for awaited := regexp.MustCompile(step[0]); !awaited.MatchString(drawn.String()); {
			if _, err := io.CopyN(&drawn, terminal, 1); err != nil {
				t.Fatalf("%v after\n%s", err, &drawn)
			}
		}
		_, err := terminal.WriteString(step[1])
		must(t, err)
	}
	must(t, shell.Wait())
	return drawn.String()
}

// The cgroup is made of plain files, as a container would see one.
func TestDistImageReadsItsMemoryLimit(t *testing.T) {
	site := newShop(t, pgtest.Shared(t))
	site.Exec("INSERT INTO orders SELECT now(), n, n FROM generate_series(1, 300000) AS n")
	server := buildImage(t, runtime.GOARCH).serve(site.DSN, map[string]string{
		"proc/self/cgroup":         "0::/\n",
		"proc/self/mountinfo":      "1 0 0:1 / /sys/fs/cgroup ro - cgroup2 cgroup rw\n",
		"sys/fs/cgroup/memory.max": "5242880\n",
	})
	awaitFailure(t, site, server, "the limit of 4.0 MiB")
}
