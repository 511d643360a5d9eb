// Package kubernetes runs each attempt in a restricted Pod of its own. The Pod is the
// volume: its guest outlives a sandbox and a crash of the server, and serves the next.
//
// The link is a forwarded port on the Pod's loopback, and not the container's stdio,
// which the cluster would copy into its logs.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/target"
	"agentos/internal/target/container"
)

// Config configures a target.
type Config struct {
	container.Config
	// Kubeconfig is a file. Default: the service account of the Pod that this process runs in.
	Kubeconfig string
	// Context is one of Kubeconfig's. Default: its current one.
	Context string
	// Namespace holds the Pods. Default: agentos-sandboxes.
	Namespace string
	// Name tells this target's Pods from others in the namespace. The nodes of one control plane share it.
	Name string
	// Node is this process's name among those nodes.
	Node string

	NodeSelector map[string]string
	// CPUs bounds each sandbox. Zero is no limit.
	CPUs float64
	// SeccompProfile is a path under the kubelet's profile folder. Default: the runtime's profile.
	SeccompProfile string
}

const (
	targetLabel      = "agentos.target"
	volumeLabel      = "agentos.volume" // a hash of the name, and an annotation with the rest
	nodeAnnotation   = "agentos.node"
	policyName       = "agentos-sandboxes"
	defaultNamespace = "agentos-sandboxes"

	clusterAdvice = "Check the target's kubeconfig and namespace, and apply deploy/kubernetes/sandboxes.yml."
	// startPatience is how long a Pod may wait for a node and an image.
	startPatience = 15 * time.Minute
)

type engine struct {
	container.API
	config Config
}

// New reads the kubeconfig, and does not call the cluster.
func New(config Config) (*container.Target, error) {
	config.Namespace = cmp.Or(config.Namespace, defaultNamespace)
	api, err := connect(config.Kubeconfig, config.Context)
	if err != nil {
		return nil, domain.Problemf(domain.CodeSettings, "cannot find the cluster: %v", err).
			Then("Set the target's kubeconfig to a file that kubectl can use, or run the server in the cluster.")
	}
	return container.New(&engine{API: api, config: config}, config.Config)
}

func (e *engine) pods() string {
	return "/api/v1/namespaces/" + url.PathEscape(e.config.Namespace) + "/pods"
}

func (e *engine) Describe(ctx context.Context) (target.Info, error) {
	var version struct{ GitVersion string }
	err := e.Call(ctx, http.MethodGet, "/version", nil, &version)
	if err == nil {
		err = e.checkPolicy(ctx)
	}
	return target.Info{Version: "Kubernetes " + version.GitVersion}, container.Explain(ctx, err, "use the cluster", clusterAdvice)
}

// checkPolicy demands the second wall. Nothing relies on the cluster to enforce it.
func (e *engine) checkPolicy(ctx context.Context) error {
	var policy struct {
		Spec struct {
			PodSelector     struct{ MatchLabels, MatchExpressions any }
			PolicyTypes     []string
			Ingress, Egress []any
		}
	}
	err := e.Call(ctx, http.MethodGet, "/apis/networking.k8s.io/v1/namespaces/"+url.PathEscape(e.config.Namespace)+"/networkpolicies/"+policyName, nil, &policy)
	if err != nil && !container.Refused(err, http.StatusNotFound) {
		return err
	}
	spec := policy.Spec
	if spec.PodSelector.MatchLabels != nil || spec.PodSelector.MatchExpressions != nil || len(spec.Ingress)+len(spec.Egress) > 0 ||
		!slices.Contains(spec.PolicyTypes, "Ingress") || !slices.Contains(spec.PolicyTypes, "Egress") {
		return domain.Problemf(domain.CodeNoIsolation, "the namespace %s has no NetworkPolicy %s that denies all traffic of all its Pods", e.config.Namespace, policyName).
			Then(clusterAdvice)
	}
	return nil
}

// Resolve leaves the pulling to the nodes, and so knows an image only by its name.
func (e *engine) Resolve(_ context.Context, image string, _ func(string)) (string, error) {
	return image, nil
}

func (e *engine) volumeKey(name string) string { return domain.Hash(e.config.Name, name)[:32] }

// list returns the Pods of a volume, or with no name those of all. Pods that have ended are deleted and left out.
func (e *engine) list(ctx context.Context, name string) ([]pod, error) {
	selector := targetLabel + "=" + e.volumeKey("")
	if name != "" {
		selector = volumeLabel + "=" + e.volumeKey(name)
	}
	var list struct{ Items []pod }
	err := e.Call(ctx, http.MethodGet, e.pods()+"?labelSelector="+url.QueryEscape(selector), nil, &list)
	return slices.DeleteFunc(list.Items, func(p pod) bool {
		if p.ended() {
			_ = e.deletePod(ctx, p) // tried again next time
		}
		return p.ended()
	}), container.Explain(ctx, err, "list Pods", clusterAdvice)
}

func (e *engine) deletePod(ctx context.Context, p pod) error {
	return e.API.Delete(ctx, e.pods()+"/"+p.Metadata.Name)
}

func (e *engine) Volumes(ctx context.Context, name string) (volumes []container.Volume, _ error) {
	pods, err := e.list(ctx, name)
	for _, p := range pods {
		if v, ok := container.Decode(p.Metadata.Annotations[volumeLabel]); ok {
			volumes = append(volumes, v)
		}
	}
	return volumes, err
}

func (e *engine) Delete(ctx context.Context, name string) error {
	pods, err := e.list(ctx, name)
	if err != nil {
		return err
	}
	for _, p := range pods {
		if e.usedElsewhere(ctx, p) {
			return target.InUse(name)
		}
		err = errors.Join(err, e.deletePod(ctx, p))
	}
	return container.Explain(ctx, err, "delete a Pod", clusterAdvice)
}

// usedElsewhere reports a Pod that another node is starting or has a sandbox in.
func (e *engine) usedElsewhere(ctx context.Context, p pod) bool {
	if !p.started() {
		return p.Metadata.Annotations[nodeAnnotation] != e.config.Node && time.Since(p.Metadata.CreationTimestamp) < startPatience
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, err := e.dialKeeper(ctx, p)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, link.ErrBusy)
}
