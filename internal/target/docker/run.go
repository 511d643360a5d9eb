package docker

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"agentos/internal/link"
	"agentos/internal/target"
	"agentos/internal/target/container"
)

type object = map[string]any

func (e *engine) Run(ctx context.Context, launch container.Launch) (container.Guest, error) {
	g := &guest{engine: e, name: e.nameOf(launch.Volume.Name)}
	err := e.Call(ctx, http.MethodPost, "/volumes/create", object{"Name": g.name, "Labels": e.labels(launch.Volume)}, nil)
	if err == nil {
		err = g.start(ctx, launch)
	}
	if err != nil {
		_ = e.removeContainer(context.WithoutCancel(ctx), g.name) // or else the next create does
		return nil, container.Explain(ctx, err, "start a container of "+launch.Image,
			"Check the target's runtime and cpus, and that the engine and the image are for the same processor as agentos-guest.")
	}
	return g, nil
}

// create replaces a container that a dead server has left.
func (e *engine) create(ctx context.Context, name string, config object) error {
	if err := e.removeContainer(ctx, name); err != nil {
		return err
	}
	// An engine finishes a request whose client has gone, and the container would be missed.
	return e.Call(context.WithoutCancel(ctx), http.MethodPost, "/containers/create?name="+name, config, nil)
}

func (e *engine) containerConfig(launch container.Launch, image string) object {
	scratch := fmt.Sprintf("rw,exec,nosuid,nodev,mode=1777,size=%d", launch.ScratchBytes)
	host := object{
		"NetworkMode": "none", "IpcMode": "private", "CapDrop": []string{"ALL"}, "SecurityOpt": []string{"no-new-privileges"},
		"ReadonlyRootfs": true, "Runtime": e.config.Runtime,
		"Init":      false,                  // the guest must be pid 1, whatever the engine's default
		"LogConfig": object{"Type": "none"}, // a log would be a copy of the link
		"Mounts":    []object{{"Type": "volume", "Source": e.nameOf(launch.Volume.Name), "Target": target.Root}},
		"Tmpfs":     object{"/tmp": scratch, "/var/tmp": scratch, "/run": scratch}, "ShmSize": launch.ScratchBytes,
		"Memory": launch.Limits.MemoryBytes, "MemorySwap": launch.Limits.MemoryBytes,
		"PidsLimit": cmp.Or(launch.Limits.Processes, -1), "NanoCpus": int64(e.config.CPUs * 1e9),
	}
	return object{
		"Image": image, "Entrypoint": container.Command(0), "Cmd": []string{}, "WorkingDir": "/", "Healthcheck": object{"Test": []string{"NONE"}},
		"User": target.UserID + ":" + target.UserID, "Hostname": target.Hostname, "Labels": e.labels(launch.Volume), "HostConfig": host,
		// The input ends with the connection, so the container does not outlive this process.
		"OpenStdin": true, "StdinOnce": true, "AttachStdin": true, "AttachStdout": true, "AttachStderr": true,
	}
}

// guest is a container's stdio. What it reads comes in frames, each of one output.
type guest struct {
	io.WriteCloser
	engine *engine
	name   string

	frames     *bufio.Reader
	left       int // of the current frame
	complaints strings.Builder
}

func (g *guest) start(ctx context.Context, launch container.Launch) error {
	e := g.engine
	image, err := e.sandboxImage(ctx, launch)
	if err != nil {
		return err
	}
	if err := e.create(ctx, g.name, e.containerConfig(launch, image)); err != nil {
		return err
	}
	answer, err := e.Send(ctx, http.MethodPost, "/containers/"+g.name+"/attach?stream=1&stdin=1&stdout=1&stderr=1", nil,
		http.Header{"Connection": {"Upgrade"}, "Upgrade": {"tcp"}})
	if err != nil {
		return err
	}
	stdio, upgraded := answer.(io.ReadWriteCloser)
	if !upgraded {
		return errors.Join(errors.New("the engine, or a proxy before it, does not upgrade connections"), answer.Close())
	}
	g.WriteCloser, g.frames = stdio, bufio.NewReaderSize(stdio, 64<<10)
	if err = e.Call(context.WithoutCancel(ctx), http.MethodPost, "/containers/"+g.name+"/start", nil, nil); err == nil {
		err = link.AwaitKeeper(ctx, g)
	}
	if err != nil {
		_ = g.Close()
		if said := strings.TrimSpace(g.complaints.String()); said != "" {
			return fmt.Errorf("%q", said)
		}
	}
	return err
}

func (g *guest) Read(p []byte) (int, error) {
	const stdout, maxComplaints = 1, 1 << 10
	for g.left == 0 {
		var header [8]byte
		if _, err := io.ReadFull(g.frames, header[:]); err != nil {
			return 0, err
		}
		size := int64(binary.BigEndian.Uint32(header[4:]))
		if header[0] == stdout {
			g.left = int(size)
			continue
		}
		kept, _ := io.CopyN(&g.complaints, g.frames, min(size, int64(maxComplaints-g.complaints.Len())))
		if _, err := g.frames.Discard(int(size - kept)); err != nil {
			return 0, err
		}
	}
	n, err := g.frames.Read(p[:min(len(p), g.left)])
	g.left -= n
	return n, err
}

func (g *guest) End(ctx context.Context, lost bool) (bool, error) {
	var found struct{ State struct{ OOMKilled bool } }
	if lost {
		// The state is final only once the container has stopped.
		_ = g.engine.Call(ctx, http.MethodPost, "/containers/"+g.name+"/stop?t=0", nil, nil)
		_ = g.engine.Call(ctx, http.MethodGet, "/containers/"+g.name+"/json", nil, &found)
	}
	return found.State.OOMKilled, g.engine.removeContainer(ctx, g.name)
}
