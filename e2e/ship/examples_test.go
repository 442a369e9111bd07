//go:build ship

package ship

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/e2e/process"
	"straum/ingest/localpg"
)

type composeService struct {
	Command     []string
	Environment map[string]string
	Volumes     []struct{ Source, Target string }
	Healthcheck struct{ Test []string }
}

// relocate turns the paths in a service's container into those of the files mounted there.
func (s composeService) relocate(text string) string {
	for _, volume := range s.Volumes {
		text = strings.ReplaceAll(text, volume.Target, volume.Source)
	}
	return text
}

// Compose reads the file and the manual's .env, and its scripts and commands then run without containers.
func TestExampleCompose(t *testing.T) {
	t.Parallel()
	server := pgtest.Own(t, localpg.Options{})
	site := harness.New(t, server)
	calls := dockerCalls(t, site, example(t, "install.md", "Compose"))
	config := inDir(site.Dir+"/examples/compose", "docker-compose", "config", "--format=json")
	config.Env = []string{"DOCKER_HOST=unix://" + filepath.Join(t.TempDir(), "no-engine"), "HOME=" + t.TempDir()}
	var project struct{ Services map[string]composeService }
	must(t, json.Unmarshal([]byte(output(t, config)), &project))
	postgres, service := project.Services["postgres"], project.Services["straum"]

	database := postgres.Environment["POSTGRES_DB"]
	pgtest.Exec(t, pgtest.Connect(t, server.DSN("postgres")), "CREATE DATABASE "+database)
	dsn := func(s composeService) string {
		return "STRAUM_DSN=" + strings.Replace(s.Environment["STRAUM_DSN"], "host=postgres", fmt.Sprint("host=127.0.0.1 port=", server.Port), 1)
	}
	for _, volume := range postgres.Volumes {
		if !strings.HasPrefix(volume.Target, "/docker-entrypoint-initdb.d/") {
			continue
		}
		script, err := os.ReadFile(volume.Source)
		must(t, err)
		if strings.HasSuffix(volume.Target, ".sql") {
			must(t, process.PSQL(t.Context(), server, database, string(script)))
			continue
		}
		bash := exec.Command("bash", "-c", postgres.relocate(string(script)))
		bash.Env = append(server.Environ("postgres"), dsn(postgres), "POSTGRES_DB="+database,
			"PATH="+filepath.Dir(straum(t)[0])+":"+server.BinDir+":"+os.Getenv("PATH"))
		output(t, bash)
	}

	args := strings.Replace(service.relocate(strings.Join(service.Command, "\n")), "--listen=:8080", "--listen=127.0.0.1:0", 1)
	run := straum(t).Command(context.Background(), strings.Split(args, "\n")...)
	run.Env = []string{dsn(service)}
	running := launch(t, run)
	must(t, running.AwaitReady(t.Context()))
	if health := output(t, straum(t).Command(t.Context(), append(service.Healthcheck.Test[2:], "--url", running.URL)...)); !strings.Contains(health, "view sales") {
		t.Errorf("the health check prints %q", health)
	}
	last := calls[len(calls)-1]
	if answer := output(t, site.Command(append(last[slices.Index(last, "/straum")+1:], "--url", running.URL)...)); !strings.Contains(answer, "revenue") {
		t.Errorf("docker %v prints %q", last, answer)
	}
}

func TestExampleSystemd(t *testing.T) {
	t.Parallel()
	unit, err := os.ReadFile(root + "/examples/systemd/straum.service")
	must(t, err)
	start := regexp.MustCompile(`(?m)^ExecStart=\S+ (.*)$`).FindSubmatch(unit)
	credential := regexp.MustCompile(`(?m)^LoadCredential=(\w+):`).FindSubmatch(unit)
	if start == nil || credential == nil {
		t.Fatal("the unit lacks ExecStart or LoadCredential")
	}
	site := newShop(t, pgtest.Shared(t))
	site.WriteFile(string(credential[1]), site.DSN+"\n")
	site.Env = []string{"STRAUM_DSN="}
	args := strings.NewReplacer("${CREDENTIALS_DIRECTORY}", ".", "/etc/straum/spec.sql", harness.SpecFile).Replace(string(start[1]))
	checkFollows(t, site, site.Launch(strings.Fields(args)...).Server)
}
