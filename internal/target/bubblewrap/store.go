//go:build linux

package bubblewrap

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"agentos/internal/guest/tree"
	"agentos/internal/target"
)

// The folders of a store. A volume is built in scratch and discarded through it,
// and sealing moves it from volumes to layers, so each change is one rename.
const (
	volumesFolder = "volumes"
	layersFolder  = "layers"
	scratchFolder = "scratch"
)

// store keeps the volumes and layers.
type store struct {
	dir   string
	swept sync.Once

	mu   sync.Mutex          // guards busy, and orders renames against the checks before them
	busy map[string][]string // the volumes in use in this process, with the layers that they asked for
}

func newStore(dir string) (*store, error) {
	for _, folder := range []string{volumesFolder, layersFolder, scratchFolder} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	dir, err := realPath(dir)
	return &store{dir: dir, busy: map[string][]string{}}, err
}

func (s *store) volumePath(name string) string { return filepath.Join(s.dir, volumesFolder, name) }
func (s *store) layerPath(name string) string  { return filepath.Join(s.dir, layersFolder, name) }

// scratch returns a path that is not in use.
func (s *store) scratch() string {
	folder := filepath.Join(s.dir, scratchFolder)
	s.swept.Do(func() { sweep(folder, tree.Remove) })
	return filepath.Join(folder, ownName())
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// claim reserves a name in this process, and keeps layers from being removed
// meanwhile. The volume need not exist. The caller must release it.
func (s *store) claim(name string, layers []string) (*volume, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, taken := s.busy[name]; taken {
		return nil, target.InUse(name)
	}
	s.busy[name] = layers
	return &volume{dir: s.volumePath(name), done: func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.busy, name)
	}}, nil
}

// acquire returns a volume for one sandbox, and creates it if it is missing.
func (s *store) acquire(ctx context.Context, name string, layers []string, overlay bool) (_ *volume, err error) {
	v, err := s.claim(name, layers)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			v.release()
		}
	}()
	if exists(s.layerPath(name)) {
		return nil, target.Sealed(name)
	}
	if !exists(v.dir) {
		if err := s.create(ctx, v, layers, overlay); err != nil {
			return nil, err
		}
	}
	if err := v.lock(ctx); err != nil {
		return nil, err
	}
	touch(v.dir)
	for _, layer := range layersOf(v.dir) {
		touch(s.layerPath(layer))
		v.layers = append(v.layers, filepath.Join(s.layerPath(layer), dataFolder))
	}
	v.overlay = exists(filepath.Join(v.dir, workFolder))
	return v, nil
}

func (s *store) create(ctx context.Context, v *volume, layers []string, overlay bool) error {
	draft := &volume{dir: s.scratch()}
	var names []string
	for i, layer := range layers {
		if !exists(s.layerPath(layer)) {
			return target.NoLayer(layer)
		}
		if !slices.Contains(layers[i+1:], layer) { // an overlay refuses a layer given twice
			names = append(names, layer)
			draft.layers = append(draft.layers, filepath.Join(s.layerPath(layer), dataFolder))
		}
	}
	overlay = overlay && len(layers) > 0
	err := draft.build(ctx, names, overlay)
	if err == nil {
		err = os.Rename(draft.dir, v.dir)
	}
	if err != nil {
		return errors.Join(err, tree.Remove(draft.dir))
	}
	v.fresh = overlay || len(layers) == 0
	return nil
}

// Seal implements target.Target. After a crash it can be repeated: if only the
// layer is there, the work is done.
func (s *store) Seal(ctx context.Context, volume, layer string) error {
	if err := target.CheckNames(volume, layer); err != nil {
		return err
	}
	v, err := s.claim(volume, nil)
	if err != nil {
		return err
	}
	defer v.release()
	if !exists(v.dir) {
		if exists(s.layerPath(layer)) {
			return nil
		}
		return target.NoVolume(volume)
	}
	if err := v.lock(ctx); err != nil {
		return err
	}
	if len(layersOf(v.dir)) > 0 {
		return target.HasLayers(volume)
	}
	// A layer is trusted for ever, so a power cut must not leave one with empty files.
	if err := unix.Syncfs(int(v.record.Fd())); err != nil {
		return os.NewSyscallError("syncfs", err)
	}

	trash := s.scratch()
	s.mu.Lock()
	_, starting := s.busy[layer]
	switch {
	case exists(s.layerPath(layer)):
		err = os.Rename(v.dir, trash)
	case layer != volume && (starting || exists(s.volumePath(layer))):
		err = target.NameTaken(layer)
	default:
		err = os.Rename(v.dir, s.layerPath(layer))
	}
	s.mu.Unlock()
	return errors.Join(err, tree.Remove(trash))
}

// Has implements target.Target.
func (s *store) Has(_ context.Context, name string) (bool, error) {
	if err := target.CheckNames(name); err != nil {
		return false, err
	}
	for _, path := range []string{s.volumePath(name), s.layerPath(name)} {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return err == nil, err
		}
	}
	return false, nil
}

// List implements target.Target.
func (s *store) List(context.Context) ([]target.Volume, error) {
	var list []target.Volume
	for _, folder := range []string{volumesFolder, layersFolder} {
		entries, err := os.ReadDir(filepath.Join(s.dir, folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && target.CheckNames(entry.Name()) == nil {
				list = append(list, target.Volume{Name: entry.Name(), Sealed: folder == layersFolder, LastUsed: info.ModTime()})
			}
		}
	}
	return list, nil
}

// Remove implements target.Target.
func (s *store) Remove(ctx context.Context, name string) error {
	if err := target.CheckNames(name); err != nil {
		return err
	}
	trash := s.scratch()
	if err := s.discard(ctx, name, trash); err != nil {
		return err
	}
	return tree.Remove(trash)
}

func (s *store) discard(ctx context.Context, name, trash string) error {
	v, err := s.claim(name, nil)
	if err != nil {
		return err
	}
	defer v.release()
	if exists(v.dir) {
		if err := v.lock(ctx); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return os.Rename(v.dir, trash)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if !exists(s.layerPath(name)) {
		return nil
	}
	user, err := s.userOf(name)
	if err != nil {
		return err
	}
	if user != "" {
		return target.RestsOn(user, name)
	}
	return os.Rename(s.layerPath(name), trash)
}

// userOf returns a volume that rests on layer, if there is one. It expects mu to be held.
func (s *store) userOf(layer string) (string, error) {
	for name, layers := range s.busy {
		if slices.Contains(layers, layer) {
			return name, nil
		}
	}
	volumes, err := os.ReadDir(filepath.Join(s.dir, volumesFolder))
	for _, volume := range volumes {
		if slices.Contains(layersOf(s.volumePath(volume.Name())), layer) {
			return volume.Name(), nil
		}
	}
	return "", err
}
