//go:build ship

package ship

import (
	"slices"
	"strings"
	"testing"
)

func TestChartInstallsAndUpgrades(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.kubectl("create", "namespace", "shop")
	c.kubectl("label", "namespace", "shop", "pod-security.kubernetes.io/enforce=restricted")
	c.kubectl("create", "priorityclass", "dashboards")

	c.helm("install", "straum", salesSpec, "")
	refused(t, c.command("run", "lax", "--image=localhost/straum", `--overrides={"spec": {"serviceAccountName": "straum"}}`),
		`violates PodSecurity "restricted:latest"`)
	old := c.awaitPods("straum", 1)[0]
	c.markReady(old)
	c.kubectl("rollout", "status", "deployment/straum", "--timeout=3m")

	c.helm("upgrade", "straum", salesSpec, "")
	if generation := c.kubectl("get", "deployment/straum", "--output=jsonpath={.metadata.generation}"); generation != "1" {
		t.Errorf("an upgrade that changes nothing made generation %s", generation)
	}

	const newSpec = salesSpec + "CREATE VIEW everything AS SELECT count(*) FROM orders;\n"
	c.helm("upgrade", "straum", newSpec, "")
	if got := c.kubectl("get", "configmap", c.specOf("deployment/straum", ".spec.template"), `--output=jsonpath={.data.spec\.sql}`); got != newSpec {
		t.Errorf("the spec is %q", got)
	}
	if name := c.specOf(old, ""); name == c.specOf("deployment/straum", ".spec.template") {
		t.Errorf("the old pod would read the new spec from %s if it restarted", name)
	}
	c.awaitPods("straum", 2)
	// By now the controller has had its chance to stop the old pod too early.
	c.kubectl("wait", "deployment/straum", "--for=jsonpath={.status.updatedReplicas}=1", "--timeout=3m")
	next := slices.DeleteFunc(c.pods("straum"), func(pod string) bool { return pod == old })
	if both := c.pods("straum"); len(both) != 2 || len(next) != 1 {
		t.Fatalf("while the new pod loads there are %v, and the old one is %s", both, old)
	}
	c.markReady(next[0])
	if left := c.awaitPods("straum", 1); left[0] != next[0] {
		t.Errorf("%s is left, want %s", left[0], next[0])
	}

	c.helm("install", "everything", salesSpec, everyValue)
	c.awaitPods("everything", 2)
}

// helm installs or upgrades a release. The API server must have no warning, as of a field that it does not know.
func (c *cluster) helm(verb, release, spec, values string) {
	c.t.Helper()
	out, err := helm(c.t, c.kubeconfig, append([]string{verb, release}, chartFlags(c.t, spec, values)...)...).CombinedOutput()
	if err != nil || strings.Contains(strings.ToLower(string(out)), "warning") {
		c.t.Fatalf("helm %s %s: %v\n%s", verb, release, err, out)
	}
}

// specOf names the ConfigMap that the pod at a path of an object mounts.
func (c *cluster) specOf(object, path string) string {
	return c.kubectl("get", object, "--output=jsonpath={"+path+".spec.volumes[0].configMap.name}")
}

func (c *cluster) pods(release string) []string {
	return strings.Fields(c.kubectl("get", "pods", "--selector=app.kubernetes.io/instance="+release, "--output=name"))
}

func (c *cluster) awaitPods(release string, count int) (pods []string) {
	c.t.Helper()
	c.await("the pods of "+release, func() bool {
		pods = c.pods(release)
		return len(pods) == count
	})
	return pods
}

// markReady says what a kubelet would once the readiness probe passes.
func (c *cluster) markReady(pod string) {
	c.kubectl("patch", pod, "--subresource=status", `--patch={"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)
}
