//go:build linux && cluster

package kubernetes_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/target"
	"agentos/internal/target/bubblewrap/bwraptest"
	"agentos/internal/target/container"
	"agentos/internal/target/container/enginetest"
	"agentos/internal/target/kubernetes"
	"agentos/internal/target/targettest"
)

func TestMain(m *testing.M) {
	defer enginetest.Stop()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configFor(t *testing.T) kubernetes.Config {
	return kubernetes.Config{
		Config:     container.Config{Dir: t.TempDir(), Guest: bwraptest.Guest(t), Image: enginetest.Image},
		Kubeconfig: enginetest.Kubeconfig(t, "agentos"), Name: rand.Text(), Node: "one",
	}
}

func newTarget(t *testing.T, config kubernetes.Config) *container.Target {
	on, err := kubernetes.New(config)
	must(t, err)
	t.Cleanup(func() { // so that the node has room for the next
		volumes, _ := on.List(context.Background())
		for _, v := range volumes {
			_ = on.Remove(context.Background(), v.Name)
		}
	})
	return on
}

func TestKubernetesConformance(t *testing.T) {
	t.Parallel()
	targettest.Run(t, func(t *testing.T) target.Target { return newTarget(t, configFor(t)) })
}

// podOf names the one Pod of a volume.
func podOf(t *testing.T, volume string) string {
	t.Helper()
	for line := range strings.Lines(enginetest.Kubectl(t, "", "get", "pods", "-o", `jsonpath={range .items[*]}{.metadata.name} {.metadata.annotations}{"\n"}{end}`)) {
		if strings.Contains(line, volume) {
			return strings.Fields(line)[0]
		}
	}
	return ""
}

func uniqueName() string { return strings.ToLower(rand.Text()) }

func TestKubernetesIsCutOffThoughItIgnoresThePolicy(t *testing.T) {
	t.Parallel()
	on, volume := newTarget(t, configFor(t)), uniqueName()
	box := targettest.Start(t, on, target.Spec{Volume: volume})
	const reach = "exec 3</dev/tcp/" + enginetest.NodeAPI

	// From the same container, but not started by the guest.
	enginetest.Kubectl(t, "", "exec", podOf(t, volume), "--container", "sandbox", "--", "bash", "-c", reach)
	box.Refuses("timeout 2 bash -c '" + reach + "'")
	box.Refuses("bash -c 'echo >/dev/udp/" + enginetest.NodeAPI + "'")
	box.Refuses("ls /var/run/secrets /run/secrets")

	info, err := on.Probe(t.Context())
	if must(t, err); !strings.Contains(strings.Join(info.Notes, ""), "no UDP") {
		t.Errorf("the notes are %q", info.Notes)
	}
}

func TestKubernetesRunsNothingWhereTheCutFails(t *testing.T) {
	t.Parallel()
	for profile, want := range map[string]string{"errno-1.json": "seccomp: operation not permitted", "errno-0.json": "lets UDP or IPv6 through"} {
		config, volume := configFor(t), uniqueName()
		config.SeccompProfile = profile
		_, err := newTarget(t, config).Start(t.Context(), target.Spec{Volume: volume})
		if targettest.WantProblem(t, err, domain.CodeNoIsolation); !strings.Contains(err.Error(), "cannot be cut") || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v", profile, err)
		}
		if pod := podOf(t, volume); pod != "" {
			t.Errorf("%s is left", pod)
		}
	}
}

func TestKubernetesRefusalsNameTheirCause(t *testing.T) {
	t.Parallel()
	open := uniqueName()
	enginetest.Kubectl(t, "", "create", "namespace", open)
	for want, change := range map[string]func(*kubernetes.Config){
		"forbidden":        func(c *kubernetes.Config) { c.Namespace = open },
		"no NetworkPolicy": func(c *kubernetes.Config) { c.Namespace, c.Kubeconfig = open, enginetest.Kubeconfig(t, "admin") },
		"ImagePullBackOff": func(c *kubernetes.Config) { c.Image = "localhost/absent:1" },
	} {
		config := configFor(t)
		change(&config)
		if _, err := newTarget(t, config).Probe(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestKubernetesAccountHasNoMoreRightsThanItUses(t *testing.T) {
	t.Parallel()
	var rights []string
	for line := range strings.Lines(enginetest.Kubectl(t, "", "auth", "can-i", "--list", "--no-headers", "--as", "system:serviceaccount:agentos:agentos")) {
		if resource := strings.Fields(line)[0]; !strings.HasPrefix(resource, "[") && !strings.HasPrefix(resource, "self") { // which every account has
			rights = append(rights, resource)
		}
	}
	if slices.Sort(rights); fmt.Sprint(rights) != "[networkpolicies.networking.k8s.io pods pods/attach pods/portforward]" {
		t.Error(rights)
	}
	// The admission of a Pod is judged here too, and with a warning it would fail.
	enginetest.Kubectl(t, "", "apply", "--dry-run=server", "--warnings-as-errors", "--namespace", "agentos", "--filename", enginetest.Checkout()+"/deploy/kubernetes/server.yml")
}

func TestKubernetesNodesShareTheirPods(t *testing.T) {
	t.Parallel()
	config, volume := configFor(t), uniqueName()
	box := targettest.Start(t, newTarget(t, config), target.Spec{Volume: volume})
	box.Must("echo work >file")
	config.Dir, config.Node = t.TempDir(), "two"
	other := newTarget(t, config)
	targettest.WantProblem(t, other.Remove(t.Context(), volume), domain.CodeConflict)

	must(t, box.Close())
	box = targettest.Start(t, other, target.Spec{Volume: volume})
	box.Want("cat file", "work")
	enginetest.Kubectl(t, "", "wait", "--for=condition=Ready", "--timeout=2m", "pod", podOf(t, volume)) // its status lags behind
	if logs := enginetest.Kubectl(t, "", "logs", podOf(t, volume), "--all-containers"); logs != "" {
		t.Errorf("the cluster has logged %q", logs)
	}
	must(t, box.Close())
	must(t, other.Remove(t.Context(), volume))
	if pod := podOf(t, volume); pod != "" {
		t.Errorf("%s is left", pod)
	}
}

func TestKubernetesVolumeOutlivesItsGuest(t *testing.T) {
	t.Parallel()
	on := newTarget(t, configFor(t))
	spec := target.Spec{Volume: "a"}
	box := targettest.Start(t, on, spec)
	box.Must("echo work >file")
	// With no processor time left, the guest is killed as it carries this output.
	if _, err := box.Run(t.Context(), targettest.Shell("prlimit --pid 1 --cpu=0:0 && exec yes")); !errors.Is(err, link.ErrLost) {
		t.Fatalf("the guest lives: %v", err)
	}
	must(t, box.Close())
	targettest.Start(t, on, spec).Want("cat file", "work")
}

func TestKubernetesPodsThatHaveEndedAreCollected(t *testing.T) {
	t.Parallel()
	on, volume := newTarget(t, configFor(t)), uniqueName()
	must(t, targettest.Start(t, on, target.Spec{Volume: volume}).Close())
	pod := "pod/" + podOf(t, volume)
	enginetest.Kubectl(t, "", "patch", pod, "--patch", `{"spec": {"activeDeadlineSeconds": 1}}`)
	enginetest.Kubectl(t, "", "wait", pod, "--for", "jsonpath={.status.phase}=Failed", "--timeout", "2m")
	if volumes, err := on.List(t.Context()); len(volumes) > 0 || err != nil || podOf(t, volume) != "" {
		t.Errorf("the volumes are %v, error %v", volumes, err)
	}
}
