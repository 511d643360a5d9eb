package container

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/target"
)

const (
	partPrefix    = ".part-"
	maxLayerBytes = 32 << 30
)

// Seal implements target.Target. After a crash it can be repeated.
func (t *Target) Seal(ctx context.Context, name, layer string) error {
	if err := target.CheckNames(name, layer); err != nil {
		return err
	}
	release, err := t.claim(name)
	if err != nil {
		return err
	}
	defer release()
	volume, found, err := t.find(ctx, name)
	switch {
	case err != nil:
		return err
	case len(volume.Layers) > 0:
		return target.HasLayers(name)
	case t.isLayer(layer):
		return t.engine.Delete(ctx, name)
	case !found:
		return target.NoVolume(name)
	}
	if _, taken, err := t.find(ctx, layer); err != nil || taken && layer != name {
		return cmp.Or(err, target.NameTaken(layer))
	}
	if err := t.pack(ctx, volume, t.layerPath(layer)); err != nil {
		return err
	}
	return t.engine.Delete(ctx, name)
}

func (t *Target) pack(ctx context.Context, volume Volume, path string) error {
	part, err := os.CreateTemp(t.config.Dir, partPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	defer part.Close()
	box, err := t.open(ctx, volume, target.Spec{Toolchain: domain.Toolchain{Image: volume.Image, CABundle: volume.CABundle}})
	if err != nil {
		return err
	}
	defer box.Close()
	_, err = box.ask(ctx, link.Order{Verb: link.VerbPack}, func(stream io.ReadWriter) error { return receiveArchive(part, stream) })
	// A layer is trusted for ever, so a power cut must not leave half of one.
	if err := cmp.Or(err, part.Sync()); err != nil {
		return err
	}
	if err := os.Link(part.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// receiveArchive copies up to the archive's end. This machine never unpacks it.
func receiveArchive(to io.Writer, from io.Reader) error {
	buffered, bounded := bufio.NewWriterSize(to, 256<<10), &io.LimitedReader{R: from, N: maxLayerBytes}
	for archive := tar.NewReader(io.TeeReader(bounded, buffered)); ; {
		_, err := archive.Next()
		switch {
		case bounded.N == 0:
			return domain.Problemf(domain.CodeTooLarge, "a layer is over the limit of 32 GiB").Then("Have setup leave less behind, or put more in the image.")
		case errors.Is(err, io.EOF):
			return buffered.Flush()
		case err != nil:
			return err
		}
	}
}
