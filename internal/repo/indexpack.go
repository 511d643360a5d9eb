package repo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentos/internal/blob"
	"agentos/internal/domain"
)

// indexPack takes the objects of a pack into the mirror.
func (r Mirror) indexPack(ctx context.Context, pack io.Reader, options ...string) error {
	index := r.local(append([]string{"index-pack", "--stdin", fmt.Sprintf("--max-input-size=%d", blob.MaxSize)}, options...)...)
	index.stdin = pack
	_, err := index.run(ctx)
	if err != nil {
		r.dropPartialPacks()
	}
	if refused(err) && strings.Contains(err.Error(), "pack exceeds maximum allowed size") {
		return domain.Problemf(domain.CodeTooLarge, "the commits are over the limit of 2 GiB").Then("Keep large files out of git.")
	}
	return err
}

// dropPartialPacks removes what git leaves of a pack that it refuses. It does not say which file
// that is, and another may still be arriving, so only those go that are at the limit or a day old.
func (r Mirror) dropPartialPacks() {
	dir := filepath.Join(r.dir(), "objects", "pack")
	files, _ := os.ReadDir(dir) // at worst they stay
	for _, file := range files {
		info, err := file.Info()
		if err == nil && strings.HasPrefix(file.Name(), "tmp_pack_") && (info.Size() > blob.MaxSize-(256<<10) || time.Since(info.ModTime()) > 24*time.Hour) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
