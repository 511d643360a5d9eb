package worker

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/durable"
)

// hashes remembers those of the server's programs, as a harness is hundreds of megabytes.
type hashes struct{ known sync.Map }

func (h *hashes) of(file *os.File) (hash string, size int64, _ error) {
	info, err := file.Stat()
	if err != nil {
		return "", 0, err
	}
	stamp := fmt.Sprint(file.Name(), info.Size(), info.ModTime().UnixNano())
	if known, found := h.known.Load(stamp); found {
		return known.(string), info.Size(), nil
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, info.Size())); err != nil {
		return "", 0, err
	}
	hash = hex.EncodeToString(sum.Sum(nil))
	h.known.Store(stamp, hash)
	return hash, info.Size(), nil
}

// provide sends a program unless the worker has it, and returns its hash.
func (l *link) provide(ctx context.Context, known *hashes, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", domain.Problemf(domain.CodeInvalid, "cannot send a program to the worker: %v", err).Then("Install it on the server again.")
	}
	defer file.Close()
	hash, size, err := known.of(file)
	if err != nil {
		return "", err
	}
	unlock, err := l.sending.Lock(ctx, hash)
	if err != nil {
		return "", err
	}
	defer unlock()
	x, err := l.open(ctx, request{Op: opProgram, Name: hash, Size: size})
	if err != nil {
		return "", err
	}
	defer x.end()
	if answer, err := x.reply(ctx); answer.Exists || err != nil {
		return hash, err
	}
	if _, err := io.CopyN(x, file, size); err != nil {
		return "", l.broken(ctx, err)
	}
	_, err = x.reply(ctx)
	return hash, err
}

// shelf is a worker's folder of programs, each under its hash.
type shelf string

// keepPrograms is how long one stays unused.
const keepPrograms = 30 * 24 * time.Hour

var hashShape = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (s shelf) path(hash string) (string, error) {
	if !hashShape.MatchString(hash) {
		return "", fmt.Errorf("%q is not a program's hash", hash)
	}
	return filepath.Join(string(s), hash), nil
}

// take answers opProgram.
func (s shelf) take(stream io.ReadWriter, r request) reply {
	path, err := s.path(r.Name)
	if err != nil || os.Chtimes(path, time.Time{}, time.Now()) == nil {
		return reply{Exists: true}.with(err)
	}
	if err := send(stream, reply{}); err != nil {
		return reply{}.with(err)
	}
	content := io.LimitReader(stream, r.Size)
	err = s.store(path, r.Name, content)
	_, _ = io.Copy(io.Discard, content) // the server listens only once it has sent all
	return reply{}.with(err)
}

func (s shelf) store(path, hash string, content io.Reader) error {
	if err := os.MkdirAll(string(s), 0o755); err != nil {
		return err
	}
	return durable.Write(path, true, func(draft *os.File) error {
		sum := sha256.New()
		if _, err := io.Copy(io.MultiWriter(draft, sum), content); err != nil {
			return err
		}
		if hex.EncodeToString(sum.Sum(nil)) != hash {
			return errors.New("a program arrived damaged")
		}
		return draft.Chmod(0o755)
	})
}

// tidy is for a time when nothing arrives.
func (s shelf) tidy() {
	files, _ := os.ReadDir(string(s)) // there is none before the first program
	for _, file := range files {
		if info, err := file.Info(); err == nil && (!hashShape.MatchString(file.Name()) || time.Since(info.ModTime()) > keepPrograms) {
			_ = os.Remove(filepath.Join(string(s), file.Name())) // tried again next time
		}
	}
}
