//go:build cluster

package e2e

import (
	"fmt"
	"testing"

	"agentos/internal/target/container/enginetest"
)

func TestKubernetesRunsClaudeAndKeepsItsWorkThroughAKill(t *testing.T) {
	t.Parallel()
	w := worldFor(t, inAnImage(), enginePatience).withClaude()
	w.configure(fmt.Sprintf("targets: {cluster: {kind: kubernetes, kubeconfig: %q, image: %q}}", enginetest.Kubeconfig(t, "agentos"), enginetest.Image))
	claudeSurvivesAKill(w, "cluster", "--target", "cluster")
	expect(t, "the Pods that are left", enginetest.Kubectl(t, "", "get", "pods", "--output", "jsonpath={.items[*].metadata.name}"), "")
}
