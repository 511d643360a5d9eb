package container

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/keyed"
	"agentos/internal/target"
)

// Config is what every engine's target needs.
type Config struct {
	// Dir keeps the layers.
	Dir string
	// Guest is the path of an agentos-guest for Linux on the engine's processor.
	Guest string
	// Image serves repositories that name none. Default: the official image of their language.
	Image string
}

// Target implements target.Target and target.Furnisher. It is safe for concurrent use.
type Target struct {
	engine Engine
	config Config

	trying       keyed.Mutex // by image
	environments sync.Map    // from what Engine.Resolve returns to the image's variables
}

// New only makes the folder. Probe and Start find out whether the engine works.
func New(engine Engine, config Config) (*Target, error) {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "cannot keep layers in %s: %v", config.Dir, err).
			Then("Make that folder writable, or set AGENTOS_HOME to one that is.")
	}
	return &Target{engine: engine, config: config}, nil
}

// claims has the names in use in this process, by their path. They are no Target's own,
// because a change of settings makes a new one while the sandboxes of the old one run.
var claims sync.Map

func (t *Target) claim(name string) (release func(), err error) {
	if _, taken := claims.LoadOrStore(t.layerPath(name), true); taken {
		return nil, target.InUse(name)
	}
	return func() { claims.Delete(t.layerPath(name)) }, nil
}

func (t *Target) layerPath(name string) string { return filepath.Join(t.config.Dir, name+".tar") }

func (t *Target) isLayer(name string) bool {
	_, err := os.Stat(t.layerPath(name))
	return err == nil
}

func (t *Target) find(ctx context.Context, name string) (_ Volume, found bool, _ error) {
	volumes, err := t.engine.Volumes(ctx, name)
	if len(volumes) == 0 {
		return Volume{}, false, err
	}
	return volumes[0], true, err
}

// Has implements target.Target.
func (t *Target) Has(ctx context.Context, name string) (bool, error) {
	if err := target.CheckNames(name); err != nil || t.isLayer(name) {
		return err == nil, err
	}
	_, found, err := t.find(ctx, name)
	return found, err
}

const (
	trialPrefix = "trial-"
	// leftBehind is the age at which a trial's volume or a half-written layer is a dead server's.
	leftBehind = time.Hour
)

func trialName() string { return trialPrefix + strings.ToLower(rand.Text()) }

// List implements target.Target. A volume's LastUsed is when it was made. It also
// removes what this package alone knows of, and a crash has left behind.
func (t *Target) List(ctx context.Context) (list []target.Volume, _ error) {
	volumes, err := t.engine.Volumes(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, v := range volumes {
		if !strings.HasPrefix(v.Name, trialPrefix) {
			list = append(list, target.Volume{Name: v.Name, LastUsed: v.Created})
		} else if time.Since(v.Created) > leftBehind {
			_ = t.Remove(ctx, v.Name) // tried again next time
		}
	}
	entries, err := os.ReadDir(t.config.Dir)
	for _, entry := range entries {
		info, err := entry.Info()
		switch name, whole := strings.CutSuffix(entry.Name(), ".tar"); {
		case err != nil:
		case whole:
			list = append(list, target.Volume{Name: name, Sealed: true, LastUsed: info.ModTime()})
		case strings.HasPrefix(name, partPrefix) && time.Since(info.ModTime()) > leftBehind:
			_ = os.Remove(filepath.Join(t.config.Dir, name))
		}
	}
	return list, err
}

// Remove implements target.Target.
func (t *Target) Remove(ctx context.Context, name string) error {
	if err := target.CheckNames(name); err != nil {
		return err
	}
	release, err := t.claim(name)
	if err != nil {
		return err
	}
	defer release()
	if !t.isLayer(name) {
		return t.engine.Delete(ctx, name)
	}
	volumes, err := t.engine.Volumes(ctx, "")
	if err != nil {
		return err
	}
	for _, v := range volumes {
		if slices.Contains(v.Layers, name) {
			return target.RestsOn(v.Name, name)
		}
	}
	return os.Remove(t.layerPath(name))
}

// Start implements target.Target.
func (t *Target) Start(ctx context.Context, spec target.Spec) (target.Sandbox, error) {
	box, err := t.start(ctx, spec)
	if err != nil {
		return nil, err
	}
	return box, nil
}

func (t *Target) start(ctx context.Context, spec target.Spec) (_ *sandbox, err error) {
	if err := cmp.Or(spec.Check(), context.Cause(ctx)); err != nil {
		return nil, err
	}
	release, err := t.claim(spec.Volume)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			release()
		}
	}()
	if t.isLayer(spec.Volume) {
		return nil, target.Sealed(spec.Volume)
	}
	volume, found, err := t.find(ctx, spec.Volume)
	if err != nil {
		return nil, err
	}
	spec.Toolchain.Image = cmp.Or(spec.Toolchain.Image, t.config.Image, generalImage)
	if !found {
		volume = Volume{Name: spec.Volume, Layers: spec.Layers, Image: spec.Toolchain.Image, CABundle: spec.Toolchain.CABundle, Created: time.Now(), Nonce: rand.Text()}
		if err := t.useLayers(volume); err != nil {
			return nil, err
		}
	}
	box, err := t.open(ctx, volume, spec)
	if err == nil {
		if err = t.begin(ctx, box, volume, spec.Limits); err == nil {
			box.release = release
			return box, nil
		}
		_ = box.Close()
	}
	if !found {
		_ = t.engine.Delete(context.WithoutCancel(ctx), volume.Name) // or else a sweep does
	}
	return nil, cmp.Or(context.Cause(ctx), err)
}

// useLayers checks that a volume's layers are there, and keeps a sweep off them.
func (t *Target) useLayers(v Volume) error {
	for _, layer := range v.Layers {
		if err := os.Chtimes(t.layerPath(layer), time.Time{}, time.Now()); errors.Is(err, fs.ErrNotExist) {
			return target.NoLayer(layer)
		}
	}
	return nil
}
