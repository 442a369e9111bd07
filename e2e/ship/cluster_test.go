//go:build ship

package ship

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// cluster is a Kubernetes control plane on loopback. It has no nodes, so its pods never run.
type cluster struct {
	t          *testing.T
	kubeconfig string
	home       string
}

const kubeconfig = `
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: shop}}]
current-context: test
`

func startCluster(t *testing.T) *cluster {
	t.Helper()
	keys, token := newCredentials(t), rand.Text()
	ports := freePorts(t, 3)
	etcd, peers, apiPort := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], ports[2]
	key := tempFile(t, "key.pem", keys.key)
	c := &cluster{t: t, home: t.TempDir()}
	c.kubeconfig = tempFile(t, "kubeconfig", fmt.Sprintf(kubeconfig, apiPort, tempFile(t, "ca.pem", keys.ca), token))

	c.daemon("etcd", "--data-dir="+filepath.Join(c.home, "etcd"), "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	c.daemon("kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--secure-port="+apiPort,
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file="+tempFile(t, "certificate.pem", keys.certificate), "--tls-private-key-file="+key,
		"--service-account-issuer=test", "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--authorization-mode=RBAC", "--token-auth-file="+tempFile(t, "tokens.csv", token+",test,test,system:masters\n"))
	c.await("the API server", func() bool { return c.command("get", "--raw=/readyz").Run() == nil })
	c.daemon("kube-controller-manager", "--kubeconfig="+c.kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers=deployment-controller,replicaset-controller")
	return c
}

func freePorts(t *testing.T, count int) (ports []string) {
	t.Helper()
	for range count {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// daemon runs a program until the test ends, and shows the end of its log on a failure.
func (c *cluster) daemon(program string, args ...string) {
	c.t.Helper()
	log, err := os.Create(filepath.Join(c.home, program+".log"))
	must(c.t, err)
	defer log.Close()
	cmd := exec.CommandContext(c.t.Context(), program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, log, log
	must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test's context has killed it.
		if text, err := os.ReadFile(log.Name()); c.t.Failed() && err == nil {
			c.t.Logf("%s:\n%s", program, text[max(0, len(text)-2000):])
		}
	})
}

func (c *cluster) command(args ...string) *exec.Cmd {
	cmd := exec.Command("kubectl", args...)
	cmd.Env = []string{"HOME=" + c.home, "KUBECONFIG=" + c.kubeconfig}
	return cmd
}

func (c *cluster) kubectl(args ...string) string {
	c.t.Helper()
	return output(c.t, c.command(args...))
}

func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s", what)
		}
	}
}
