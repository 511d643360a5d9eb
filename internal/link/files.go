package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
)

// ErrTooLarge reports a file that is longer than the limit given to ReadFile.
var ErrTooLarge = errors.New("the file is too large")

// WriteFile creates or replaces a file in the sandbox, and makes its parents. The
// file appears whole or not at all. A symbolic link at path is replaced, not followed.
func (l *Link) WriteFile(ctx context.Context, path string, mode fs.FileMode, content io.Reader) error {
	call, err := l.call(ctx, l.operations, kindWrite, path, strconv.Itoa(int(mode.Perm())))
	if err != nil {
		return err
	}
	defer call.close()
	if err = call.send(content); err != nil {
		call.abort()
	} else {
		_, err = call.receive(nil)
	}
	if err != nil {
		return fmt.Errorf("write %s in the sandbox: %w", path, err)
	}
	return nil
}

// ReadFile copies a regular file of at most limit bytes out of the sandbox. The
// error matches fs.ErrNotExist or ErrTooLarge where they apply. After an error, to
// may hold a part of the file, but never more than limit bytes.
func (l *Link) ReadFile(ctx context.Context, path string, limit int64, to io.Writer) error {
	call, err := l.call(ctx, l.operations, kindRead, path, strconv.FormatInt(limit, 10))
	if err != nil {
		return err
	}
	defer call.close()
	if _, err := call.receive(map[kind]io.Writer{kindData: &limitedWriter{to: to, left: limit}}); err != nil {
		return fmt.Errorf("read %s in the sandbox: %w", path, err)
	}
	return nil
}

type limitedWriter struct {
	to   io.Writer
	left int64
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	if w.left -= int64(len(p)); w.left < 0 {
		return 0, ErrTooLarge
	}
	return w.to.Write(p)
}
