//go:build ship

package ship

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/e2e/process"
)

// The examples run as they are written, on a real control plane. The test does the
// kubelet's part, with what they have stored there.
func TestExamplesOfKubernetes(t *testing.T) {
	t.Parallel()
	c, keys := startCluster(t), newCredentials(t)
	c.kubectl("create", "namespace", "shop")
	site := newShop(t, pgtest.Shared(t))
	site.Env = append(site.Env, "KUBECONFIG="+c.kubeconfig, "IMAGE=localhost/straum")
	follow := func(heading string) { c.follow(site, example(t, "kubernetes.md", heading)) }

	follow("Install")
	checkFollows(t, site, c.startPod("straum"))

	site.Exec("CREATE TABLE invoices AS SELECT generate_series(1, 7) AS id")
	const billingSpec = "CREATE VIEW billing AS SELECT count(*) AS invoices FROM invoices;\n"
	checkBilling := func(server *process.Server) {
		must(t, server.AwaitReady(site.Context()))
		if got := output(t, site.Command("ask", "--url", server.URL, "--format=csv", "SELECT invoices FROM billing")); !slices.Equal(strings.Fields(got), []string{"invoices", "7"}) {
			t.Errorf("billing gives %q", got)
		}
	}
	site.WriteFile(harness.SpecFile, salesSpec+billingSpec)
	follow("Changing the spec")
	checkBilling(c.startPod("straum"))

	site.WriteFile("orders.sql", salesSpec)
	site.WriteFile("billing.sql", billingSpec)
	follow("Growing past one pod")
	c.kubectl("get", "service/orders-straum", "service/billing-straum")
	checkFollows(t, site, c.startPod("orders"))
	checkBilling(c.startPod("billing"))

	for name, content := range map[string]string{
		"tls.crt": keys.certificate, "tls.key": keys.key,
		"variables.env": "HASH=" + harness.Hash("north") + "\n",
		"targets.csv":   "region,goal\nn,1\ns,2\n",
		"sources.yaml":  "sources: [{name: plan, type: files, tables: [{name: targets, path: targets.csv}]}]",
		"access.yaml":   `{tokens: [{name: north, sha256: "${HASH}", roles: [north]}], roles: {north: {tables: {plan.targets: {rows: "region = 'n'"}}}}}`,
	} {
		site.WriteFile(name, content)
	}
	follow("Access rules and sources")
	guarded := c.startPod("straum")
	must(t, guarded.Await(site.Context(), "readiness", func() bool { return strings.Contains(guarded.Log(), "straum: ready\n") }))
	conn := pgtest.Connect(t, guarded.WireURL+"?password=north&sslmode=verify-full&sslrootcert="+tempFile(t, "ca.crt", keys.ca))
	var rows int
	if must(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM plan.targets").Scan(&rows)); rows != 1 {
		t.Errorf("the token sees %d rows", rows)
	}
}

// follow runs a script, and meanwhile reports each new pod as ready.
func (c *cluster) follow(site *harness.Site, script string) {
	c.t.Helper()
	var out strings.Builder
	cmd := shell(c.t, site, script)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &out, time.Second
	must(c.t, cmd.Start())
	defer cmd.Process.Kill() //nolint:errcheck // It has ended, unless the test has failed.
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	c.await("the end of\n"+script, func() bool {
		for pod := range strings.FieldsSeq(c.kubectl("get", "pods", "--field-selector=status.phase=Pending", "--output=name")) {
			c.markReady(pod)
		}
		return len(ended) > 0
	})
	if err := <-ended; err != nil {
		c.t.Fatalf("%s%v\n%s", script, err, &out)
	}
}

// startPod runs a release's pod with the cluster's Secrets.
func (c *cluster) startPod(release string) *process.Server {
	c.t.Helper()
	var secrets struct {
		Items []struct {
			Metadata struct{ Name string }
			Data     map[string][]byte
		}
	}
	must(c.t, json.Unmarshal([]byte(c.kubectl("get", "secrets", "--output=json")), &secrets))
	data := objects{}
	for _, secret := range secrets.Items {
		data[secret.Metadata.Name] = map[string]string{}
		for key, content := range secret.Data {
			data[secret.Metadata.Name][key] = string(content)
		}
	}
	return readManifest(c.t, helm(c.t, c.kubeconfig, "get", "manifest", release)).startPod(c.t, data)
}
