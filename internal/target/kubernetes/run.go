package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"agentos/internal/link"
	"agentos/internal/target"
	"agentos/internal/target/container"
)

const (
	// busyPatience is how long the sandbox of a node that has vanished may take to end.
	busyPatience = 2 * time.Minute
	// statusPatience is how long the cluster may take to say why a guest died.
	statusPatience = 5 * time.Second
)

func (e *engine) Run(ctx context.Context, launch container.Launch) (container.Guest, error) {
	g, err := e.run(ctx, launch)
	if errors.Is(err, link.ErrBusy) {
		return nil, target.InUse(launch.Volume.Name)
	}
	if err != nil {
		return nil, container.Explain(ctx, err, "start a Pod of "+launch.Image,
			"Check that the nodes can pull the image and have room, that the image has sh and tar, and that deploy/kubernetes/sandboxes.yml is applied.")
	}
	return g, nil
}

func (e *engine) run(ctx context.Context, launch container.Launch) (*guest, error) {
	pods, err := e.list(ctx, launch.Volume.Name)
	if err != nil {
		return nil, err
	}
	g := &guest{engine: e}
	for _, p := range pods {
		if p.started() {
			g.pod = p
		} else if err := e.deletePod(ctx, p); err != nil { // a dead server's, with half a kit at most
			return nil, err
		}
	}
	isNew := g.pod.Metadata.Name == ""
	if isNew {
		if err := g.create(ctx, launch); err != nil {
			return nil, err
		}
	}
	// Calls to a container work a moment before its status says so, which is why they are simply tried.
	since := time.Now()
	return g, g.await(ctx, isNew, func() (done bool, err error) {
		dialing, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		g.ReadWriteCloser, err = e.dialKeeper(dialing, g.pod)
		return err == nil || errors.Is(err, link.ErrBusy) && time.Since(since) > busyPatience, err
	})
}

// guest implements container.Guest.
type guest struct {
	io.ReadWriteCloser
	engine *engine
	pod    pod
}

func (g *guest) create(ctx context.Context, launch container.Launch) error {
	e := g.engine
	if err := e.checkPolicy(ctx); err != nil {
		return err
	}
	// A cluster finishes a request whose client has gone, and the Pod would be missed.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := e.Call(creating, http.MethodPost, e.pods(), e.manifest(launch), &g.pod); err != nil {
		return err
	}
	return g.await(ctx, true, func() (bool, error) {
		if g.pod.loader().State.Running == nil {
			return false, nil
		}
		return true, e.load(ctx, g.pod, launch.Kit)
	})
}

func (g *guest) refresh(ctx context.Context) error {
	var now pod
	err := g.engine.Call(ctx, http.MethodGet, g.engine.pods()+"/"+g.pod.Metadata.Name, nil, &now)
	if err == nil {
		g.pod = now
	}
	return err
}

// await repeats try until it is done, the cluster denies it, or the Pod is in trouble.
func (g *guest) await(ctx context.Context, isNew bool, try func() (done bool, err error)) error {
	for start := time.Now(); ; {
		done, err := try()
		if done || container.Refused(err, http.StatusForbidden) {
			return err
		}
		waited := time.Since(start)
		if waited > startPatience {
			return fmt.Errorf("its Pod is not ready after %v: %s", startPatience, cmp.Or(g.pod.delay(), fmt.Sprint(err)))
		}
		select {
		case <-time.After(min(100*time.Millisecond+waited/20, 3*time.Second)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := g.refresh(ctx); container.Refused(err, http.StatusNotFound) {
			return err
		}
		if err := g.pod.trouble(isNew); err != nil {
			return err
		}
	}
}

// End leaves the Pod, whose guest has killed everything or will when it misses the host.
func (g *guest) End(ctx context.Context, lost bool) (bool, error) {
	restarts := g.pod.guest().RestartCount
	for start := time.Now(); lost && time.Since(start) < statusPatience && g.refresh(ctx) == nil; time.Sleep(250 * time.Millisecond) {
		if status := g.pod.guest(); status.failure() != nil && (status.State.Running == nil || status.RestartCount > restarts) {
			return status.failure().Reason == "OOMKilled", nil
		}
	}
	return false, nil
}
