package app

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/settings"
	"agentos/internal/target"
	"agentos/internal/target/bubblewrap"
	"agentos/internal/target/container"
	"agentos/internal/target/docker"
	"agentos/internal/target/kubernetes"
)

// machine is what making a target needs to know of the process that it is for.
type machine struct {
	home home.Home
	node string
}

// ownTarget makes the target that a machine has with no settings. A Linux machine with
// neither gets bubblewrap, which is the easier to install and says how.
func (m machine) ownTarget() (target.Place, error) {
	_, noBubblewrap := exec.LookPath("bwrap")
	if _, hasEngine := docker.Find(os.Getenv); runtime.GOOS != "linux" || noBubblewrap != nil && hasEngine {
		return m.addedTarget(settings.Docker, settings.Target{Kind: settings.Docker})
	}
	sandboxes, err := bubblewrap.New(bubblewrap.Config{Dir: m.home.Path("sandboxes"), Guest: guestPath()})
	return target.Single("bubblewrap", sandboxes)()[0], err
}

// addedTarget makes the target of an entry that has a kind. It does no I/O that could wait: Probe finds out whether it works.
func (m machine) addedTarget(name string, entry settings.Target) (place target.Place, err error) {
	shared := container.Config{Dir: m.home.Path("layers/" + name), Guest: guestPath(), Image: entry.Image}
	place = target.Place{Name: name, Kind: entry.Kind}
	switch entry.Kind {
	case settings.Docker:
		endpoint := docker.Endpoint{Host: entry.Host}
		if entry.Host == "" {
			endpoint, _ = docker.Find(os.Getenv)
		}
		endpoint.Certificates = cmp.Or(entry.Certificates, endpoint.Certificates)
		// Work that must stay local goes to no engine on another machine, unless its entry says that it may.
		if place.Runner, place.OnNode = "cloud", true; onThisMachine(endpoint.Host) {
			place.Runner = "local"
		}
		place.Target, err = docker.New(docker.Config{Config: shared, Endpoint: endpoint, Owner: m.node + "/" + name, Runtime: entry.Runtime, CPUs: entry.CPUs})
	case settings.Kubernetes:
		place.Runner = "cloud"
		place.Target, err = kubernetes.New(kubernetes.Config{
			Config: shared, Kubeconfig: entry.Kubeconfig, Context: entry.Context, Namespace: entry.Namespace, Name: name, Node: m.node,
			NodeSelector: entry.NodeSelector, CPUs: entry.CPUs, SeccompProfile: entry.SeccompProfile,
		})
	default:
		err = domain.Problemf(domain.CodeSettings, "the target %s has the unknown kind %q", name, entry.Kind)
	}
	return place, err
}

func onThisMachine(engine string) bool {
	address, err := url.Parse(engine)
	return err == nil && (address.Host == "" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback())
}

// guestPath is beside this program. If it is missing, the target's probe says so.
func guestPath() string {
	self, _ := os.Executable()
	if linked, err := filepath.EvalSymlinks(self); err == nil { // macOS names the link that was run
		self = linked
	}
	return filepath.Join(filepath.Dir(self), "agentos-guest")
}
