//go:build ship

package ship

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
)

func (m manifest) expectKinds(t *testing.T, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(m)); !slices.Equal(got, want) {
		t.Errorf("the chart makes %v, want %v", got, want)
	}
}

func TestChartDefaults(t *testing.T) {
	t.Parallel()
	output(t, helm(t, os.DevNull, append([]string{"lint", "--strict"}, chartFlags(t, salesSpec, "")...)...))
	m := render(t, "")
	m.expectKinds(t, "ConfigMap", "Deployment", "NetworkPolicy", "Service", "ServiceAccount")
	const selector = "{app.kubernetes.io/name: straum, app.kubernetes.io/instance: straum}"
	m.expect(t, map[string]string{
		"Service metadata name": "straum",
		"Service spec":          "{type: ClusterIP, selector: " + selector + ", ports: [{name: http, port: 8080, targetPort: http}]}",
		"NetworkPolicy spec": "{podSelector: {matchLabels: " + selector + "}, policyTypes: [Ingress], " +
			"ingress: [{from: [{podSelector: {}}], ports: [{port: 8080}]}]}",
		"Deployment spec replicas":                "1",
		"Deployment spec strategy rollingUpdate":  "{maxUnavailable: 0, maxSurge: 1}",
		"Deployment spec progressDeadlineSeconds": "2147483647",

		pod + "automountServiceAccountToken": "false",
		pod + "securityContext":              "{runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, seccompProfile: {type: RuntimeDefault}}",
		pod + "volumes":                      fmt.Sprintf("[{name: spec, configMap: {name: %s}}]", m.at("ConfigMap metadata name")),

		container + "args": `[run, /etc/straum/spec/spec.sql, "--listen=:8080", --max-lag=30, --max-page-memory=1Gi, --max-retained-wal=4Gi,
			--max-transaction-rows=100000, --publication=straum, --wal=logical]`,
		container + "env":             "[{name: STRAUM_DSN, valueFrom: {secretKeyRef: {name: database, key: dsn}}}]",
		container + "ports":           "[{name: http, containerPort: 8080}]",
		container + "resources":       "{limits: {memory: 1Gi}, requests: {memory: 1Gi}}",
		container + "securityContext": "{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}",
		container + "lifecycle":       "{preStop: {sleep: {seconds: 5}}}",

		container + "readinessProbe httpGet": "{path: /readyz, port: http, scheme: HTTP}",
		container + "livenessProbe httpGet":  "{path: /livez, port: http, scheme: HTTP}",
	})
}

func TestChartWithEveryValue(t *testing.T) {
	t.Parallel()
	render(t, everyValue).expect(t, map[string]string{
		"Service spec ports":                      "[{name: https, port: 443, targetPort: http}, {name: postgresql, port: 5432, targetPort: postgresql}]",
		"NetworkPolicy spec ingress 0 ports":      "[{port: 8080}, {port: 8432}]",
		"ServiceAccount metadata name":            "reader",
		"NetworkPolicy spec ingress 0 from":       "[{podSelector: {}}, {namespaceSelector: {matchLabels: {team: charts}}}]",
		"PodDisruptionBudget spec maxUnavailable": "50%",

		"Deployment spec template metadata labels g":                      "h",
		"Deployment spec template metadata labels app.kubernetes.io/name": "straum",

		pod + "serviceAccountName": "reader",
		pod + "nodeSelector":       "{disk: none}",
		pod + "volumes 1":          "{name: ca, secret: {secretName: authority, items: [{key: root.pem, path: root.pem}]}}",

		container + "ports":                        "[{name: http, containerPort: 8080}, {name: postgresql, containerPort: 8432}]",
		container + "image":                        "localhost/straum@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
		container + "resources":                    "{limits: {memory: 4Gi}, requests: {cpu: 1, memory: 4Gi}}",
		container + "livenessProbe httpGet scheme": "HTTPS",
	})
}

// It is not among everyValue, which is installed on a cluster that lacks its definition.
func TestChartWithAServiceMonitor(t *testing.T) {
	t.Parallel()
	render(t, `{tls: {existingSecret: certificate}, serviceMonitor: {enabled: true, labels: {release: stack}, tlsConfig: {serverName: straum}}}`).
		expect(t, map[string]string{
			"Service spec ports 0 name":                          "https",
			"Service metadata labels app.kubernetes.io/instance": "straum",
			"ServiceMonitor metadata labels release":             "stack",
			"ServiceMonitor spec": `{selector: {matchLabels: {app.kubernetes.io/name: straum, app.kubernetes.io/instance: straum}},
				endpoints: [{port: https, scheme: https, path: /metrics, interval: 30s, tlsConfig: {serverName: straum}}]}`,
		})
	render(t, `{access: {existingSecret: rules}, serviceMonitor: {enabled: true, tokenSecret: scraper}}`).expect(t, map[string]string{
		"ServiceMonitor spec endpoints 0 authorization": "{type: Bearer, credentials: {name: scraper, key: token}}",
	})
}

func TestChartWithLess(t *testing.T) {
	t.Parallel()
	m := readManifest(t, template(t, "orders", salesSpec, `{networkPolicy: {enabled: false}, serviceAccount: {create: false},
  image: {tag: 20270102}, resources: {requests: {memory: 256Mi}}}`))
	m.expectKinds(t, "ConfigMap", "Deployment", "Service")
	m.expect(t, map[string]string{
		"Service metadata name":    "orders-straum",
		pod + "serviceAccountName": "default",
		container + "image":        "localhost/straum:20270102",
		container + "resources":    "{limits: {memory: 1Gi}, requests: {memory: 256Mi}}",
	})
}

func TestChartTakesTheManualsValues(t *testing.T) {
	t.Parallel()
	render(t, example(t, "kubernetes.md", "Values")).expectKinds(t, "ConfigMap", "Deployment", "NetworkPolicy", "PodDisruptionBudget", "Service", "ServiceAccount")
}

func TestChartKeepsTheSpecsBytes(t *testing.T) {
	t.Parallel()
	const spec = "\ufeff  -- {{ .Release.Name }} \"blåbær\" \\ \x1b\x7f\u0085\u2028 🚕\r\n\tSELECT 1; \n---\nkind: Secret\n\n"
	if got := readManifest(t, template(t, "straum", spec, "")).at("ConfigMap data spec.sql"); got != spec {
		t.Errorf("the spec became %q", got)
	}
}

func TestChartRefusesWrongValues(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"/image/repository", "/spec", "/dsn/existingSecret"} {
		refused(t, helm(t, os.DevNull, "template", "straum", chart), name)
	}
	refused(t, template(t, "straum", " \n", ""), "/spec")
	for values, name := range map[string]string{
		"maxLags: 3":   "maxLags",
		"maxLag: null": "maxLag",
		"image: {repository: 'localhost/straum:1'}":                      "/image/repository",
		"dsn: {value: 'host=db'}":                                        "/dsn",
		"extraEnv: [{name: STRAUM_DSN, value: 'host=db'}]":               "must not hold STRAUM_DSN",
		"extraEnv: [{name: PGPASSWORD, value: secret}]":                  "must not hold PGPASSWORD",
		"extraArgs: ['--listen=127.0.0.1:8080']":                         "/extraArgs/0",
		"caBundle: {existingSecret: a, existingConfigMap: b}":            "not both",
		"{wire: {enabled: true}, tls: {existingSecret: a}}":              "needs access.existingSecret",
		"{wire: {enabled: true}, access: {existingSecret: a}}":           "and tls.existingSecret",
		"{serviceMonitor: {enabled: true}, access: {existingSecret: a}}": "serviceMonitor.tokenSecret",
		"{sources: {existingSecret: a}, dsn: {existingSecret: ''}}":      "/dsn/existingSecret",
		"drainSeconds: 45":   "more than drainSeconds",
		"maxPageMemory: 1GB": "/maxPageMemory",
	} {
		refused(t, template(t, "straum", salesSpec, values), name)
	}
}
