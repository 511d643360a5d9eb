package docker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/target"
	"agentos/internal/target/container"
)

const (
	sandboxRepository = "localhost/agentos-sandbox"
	imageLabel        = "agentos.base"
	// keepImages is the age at which a sandbox image makes way for newer ones. It is built again if it is wanted.
	keepImages = 7 * 24 * time.Hour
)

func (e *engine) imageID(ctx context.Context, image string) (string, error) {
	var found struct{ ID string }
	err := e.Call(ctx, http.MethodGet, "/images/"+(&url.URL{Path: image}).EscapedPath()+"/json", nil, &found)
	return found.ID, err
}

// Resolve pulls an image only if the engine lacks it.
func (e *engine) Resolve(ctx context.Context, image string, progress func(string)) (string, error) {
	id, err := e.imageID(ctx, image)
	if !container.Refused(err, http.StatusNotFound) {
		return id, container.Explain(ctx, err, "look for the image "+image, engineAdvice)
	}
	progress("pulling the image " + image)
	if err = e.pull(ctx, image); err == nil {
		id, err = e.imageID(ctx, image)
	}
	return id, container.Explain(ctx, err, "pull the image "+image, "Check its name. If it is private, pull it yourself with: docker pull "+image)
}

func (e *engine) pull(ctx context.Context, image string) error {
	if !strings.ContainsAny(path.Base(image), ":@") {
		image += ":latest" // or else every tag comes
	}
	answer, err := e.Send(ctx, http.MethodPost, "/images/create?fromImage="+url.QueryEscape(image), nil, nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	for steps := json.NewDecoder(answer); steps.More(); {
		var step struct{ Error string }
		if err := steps.Decode(&step); err != nil {
			return err
		}
		if step.Error != "" {
			return errors.New(step.Error)
		}
	}
	return nil
}

// sandboxImage returns the image that is a launch's own with its kit, and builds it on first use.
func (e *engine) sandboxImage(ctx context.Context, launch container.Launch) (string, error) {
	base, err := e.Resolve(ctx, launch.Image, func(string) {})
	if err != nil {
		return "", err
	}
	tag := domain.Hash(base, launch.Kit.Digest())[:24]
	image := sandboxRepository + ":" + tag
	unlock, err := e.building.Lock(ctx, image)
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err = e.imageID(ctx, image); container.Refused(err, http.StatusNotFound) {
		e.pruneImages(ctx)
		err = e.build(ctx, launch, base, tag)
	}
	return image, container.Explain(ctx, err, "build the sandbox image on "+launch.Image, "Check that the engine's disk has room.")
}

// build commits a container that never starts, so nothing of the image runs with more
// rights than a sandbox has. It bears the volume's name, and so is cleared up with it after a crash.
func (e *engine) build(ctx context.Context, launch container.Launch, base, tag string) error {
	name := e.nameOf(launch.Volume.Name)
	defer e.removeContainer(context.WithoutCancel(ctx), name) //nolint:errcheck // the next create removes it too
	if err := e.create(ctx, name, object{
		"Image": base, "Entrypoint": []string{target.GuestPath}, "Labels": object{imageLabel: launch.Image}, "HostConfig": object{"NetworkMode": "none"},
	}); err != nil {
		return err
	}
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(launch.Kit.Archive(writer)) }()
	// Podman would otherwise give every file to the image's user.
	if err := e.Call(ctx, http.MethodPut, "/containers/"+name+"/archive?path=/&copyUIDGID=false", archive, nil); err != nil {
		return err
	}
	return e.Call(ctx, http.MethodPost, "/commit?"+url.Values{"container": {name}, "repo": {sandboxRepository}, "tag": {tag}}.Encode(), object{}, nil)
}

// pruneImages is best effort. The engine refuses to remove an image that is in use.
func (e *engine) pruneImages(ctx context.Context) {
	var images []struct {
		RepoTags []string
		Created  int64
	}
	_ = e.Call(ctx, http.MethodGet, "/images/json"+filter(imageLabel), nil, &images)
	for _, image := range images {
		for _, tag := range image.RepoTags {
			if strings.HasPrefix(tag, sandboxRepository+":") && time.Since(time.Unix(image.Created, 0)) > keepImages {
				_ = e.API.Delete(ctx, "/images/"+tag+"?noprune=1")
			}
		}
	}
}
