// Package docker runs sandboxes as containers, through the Engine API that Docker and
// Podman serve. It mounts nothing of this machine, so the engine may be anywhere.
package docker

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/keyed"
	"agentos/internal/target"
	"agentos/internal/target/container"
)

// Config configures a target.
type Config struct {
	container.Config
	Endpoint
	// Owner tells this target's volumes from those of others on the same engine.
	Owner string
	// Runtime is one that the engine knows, such as runsc for gVisor. Default: the engine's.
	Runtime string
	// CPUs bounds each sandbox. Zero is no limit.
	CPUs float64
}

const (
	ownerLabel  = "agentos.owner"
	volumeLabel = "agentos.volume"

	engineAdvice = "Start Docker or Podman, check that this user may use it, or set the target's host."
)

type engine struct {
	container.API
	config   Config
	building keyed.Mutex // by image
}

// New does not call the engine.
func New(config Config) (*container.Target, error) {
	api, err := config.api()
	if err != nil {
		return nil, err
	}
	return container.New(&engine{API: api, config: config}, config.Config)
}

func (e *engine) Describe(ctx context.Context) (target.Info, error) {
	var version struct {
		Version    string
		Components []struct{ Name string }
	}
	var system struct {
		OSType                 string
		MemoryLimit, PidsLimit bool
	}
	err := e.Call(ctx, http.MethodGet, "/version", nil, &version)
	if err == nil {
		err = e.Call(ctx, http.MethodGet, "/info", nil, &system)
	}
	if err != nil {
		return target.Info{}, container.Explain(ctx, err, "reach the container engine", engineAdvice)
	}
	if system.OSType != "linux" {
		return target.Info{}, domain.Problemf(domain.CodeNoIsolation, "the engine runs %s containers", system.OSType).Then("Switch it to Linux containers.")
	}
	info := target.Info{Version: "Docker " + version.Version}
	if slices.ContainsFunc(version.Components, func(c struct{ Name string }) bool { return c.Name == "Podman Engine" }) {
		info.Version = "Podman " + version.Version
	}
	if e.config.Runtime != "" {
		info.Version += " with " + e.config.Runtime
	}
	if !system.MemoryLimit || !system.PidsLimit {
		info.Notes = append(info.Notes, "The engine cannot hold limits on memory or processes, so only the guest watches them, "+
			"and a sandbox can pass one briefly. A rootless engine needs cgroup v2 for that.")
	}
	return info, nil
}

// nameOf is what the engine calls both a volume and its container.
func (e *engine) nameOf(volume string) string {
	return "agentos-" + domain.Hash(e.config.Owner, volume)[:24]
}

func (e *engine) labels(v container.Volume) map[string]string {
	return map[string]string{ownerLabel: e.config.Owner, volumeLabel: v.Encode()}
}

func filter(label string) string {
	encoded, _ := json.Marshal(map[string][]string{"label": {label}}) // plain data
	return "?filters=" + url.QueryEscape(string(encoded))
}

func (e *engine) Volumes(ctx context.Context, name string) (volumes []container.Volume, err error) {
	var list struct {
		Volumes []struct{ Labels map[string]string }
	}
	if name == "" {
		err = e.Call(ctx, http.MethodGet, "/volumes"+filter(ownerLabel+"="+e.config.Owner), nil, &list)
	} else {
		list.Volumes = append(list.Volumes, struct{ Labels map[string]string }{})
		if err = e.Call(ctx, http.MethodGet, "/volumes/"+e.nameOf(name), nil, &list.Volumes[0]); container.Refused(err, http.StatusNotFound) {
			return nil, nil
		}
	}
	for _, listed := range list.Volumes {
		if v, ok := container.Decode(listed.Labels[volumeLabel]); ok {
			volumes = append(volumes, v)
		}
	}
	return volumes, container.Explain(ctx, err, "reach the container engine", engineAdvice)
}

func (e *engine) Delete(ctx context.Context, name string) error {
	err := e.removeContainer(ctx, e.nameOf(name))
	if err == nil {
		err = e.API.Delete(ctx, "/volumes/"+e.nameOf(name))
	}
	return container.Explain(ctx, err, "remove the volume "+name, engineAdvice)
}

// removeContainer kills it first. The volumes that its image declares go with it.
func (e *engine) removeContainer(ctx context.Context, name string) error {
	path := "/containers/" + name
	if err := e.API.Delete(ctx, path+"?force=1&v=1"); err == nil {
		return nil
	}
	// Podman fails if the container exits just as it is killed, and Docker if it is being removed already.
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_ = e.Call(ctx, http.MethodPost, path+"/wait", nil, nil)
	return e.API.Delete(ctx, path+"?force=1&v=1")
}
