//go:build ship

package ship

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
)

// asRoot is a shell whose changes to /etc and /usr/local/bin end with it.
func asRoot(t *testing.T, site *harness.Site, script string) *exec.Cmd {
	t.Helper()
	const private = `
mkdir -p layers && mount -t tmpfs tmpfs layers && mkdir layers/upper layers/work
mount -t overlay -o "lowerdir=/etc,upperdir=$PWD/layers/upper,workdir=$PWD/layers/work" overlay /etc
mount -t tmpfs tmpfs /usr/local/bin
sudo() { "${@/#--now/--no-reload}"; } # There is no systemd to start a unit.
`
	inner := shell(t, site, private+script)
	cmd := inDir(inner.Dir, "unshare", append([]string{"--mount"}, inner.Args...)...)
	cmd.Env = inner.Env
	return cmd
}

// A folder on a local server stands for the release. No systemd runs, so it checks and
// enables the unit, but does not start it; TestExampleSystemd runs the unit's command.
func TestDistInstallsFromAReleaseAsAService(t *testing.T) {
	release := httptest.NewServer(http.FileServer(http.Dir(absolute(t, "dist"))))
	defer release.Close()
	site := newShop(t, pgtest.Shared(t))
	site.Env = append(site.Env, "RELEASE="+release.URL, "DIST="+absolute(t, "dist"))
	output(t, asRoot(t, site, example(t, "install.md", "From a release")+example(t, "install.md", "systemd")+`
set -x
test -x /usr/local/bin/straum
cmp /usr/local/bin/straum "$DIST/straum-linux-amd64"
cmp /etc/straum/spec.sql spec.sql
test "$(stat -c %a /etc/straum/dsn) $(cat /etc/straum/dsn)" = "600 $STRAUM_DSN"
systemctl is-enabled straum
complaints=$(systemd-analyze verify --recursive-errors=no /etc/systemd/system/straum.service 2>&1)
test -z "$complaints"`))
}

// With no Docker engine, the image gets the example's files, variables and arguments through chroot.
func TestDistImageRunsAsTheManualSays(t *testing.T) {
	site := newShop(t, pgtest.Shared(t))
	site.Env = append(site.Env, "IMAGE=localhost/straum", "VERSION=1.0.0")
	calls := dockerCalls(t, site, example(t, "install.md", "The image"))

	run := calls[0]
	option := func(name string) string { return run[slices.Index(run, name)+1] }
	args, mount, publish := run[slices.Index(run, "localhost/straum:1.0.0")+1:], strings.Split(option("--volume"), ":"), option("--publish")
	listen := slices.Index(args, publish[strings.LastIndex(publish, ":"):])
	if listen < 0 {
		t.Fatalf("%v does not listen where %s leads", args, publish)
	}
	args[listen] = "127.0.0.1:0"
	mounted, err := os.ReadFile(mount[0])
	must(t, err)
	i := buildImage(t, runtime.GOARCH)
	server := i.start(option("--env")+"="+site.DSN, map[string]string{mount[1]: string(mounted)}, args...)
	checkFollows(t, site, server)

	status, found := strings.CutPrefix(strings.Join(calls[1], " "), "exec "+option("--name")+" /straum ")
	if !found {
		t.Fatalf("docker %v does not reach the container's binary", calls[1])
	}
	output(t, i.straum([]string{"--env=STRAUM_URL=" + server.URL}, strings.Fields(status)...))
}
