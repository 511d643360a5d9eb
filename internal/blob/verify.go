package blob

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
)

// ErrCorrupt says that a blob's content no longer has its hash.
var ErrCorrupt = errors.New("the stored content is damaged")

// verified checks content as it is read. It withholds the last read of damaged
// content, so that a reader who stops at the known size fails too.
type verified struct {
	io.ReadCloser
	want string
	left int64
	hash hash.Hash
}

func (v *verified) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.hash.Write(p[:n])
	v.left -= int64(n)
	if (v.left <= 0 || errors.Is(err, io.EOF)) && hex.EncodeToString(v.hash.Sum(nil)) != v.want {
		return 0, fmt.Errorf("read the blob %s: %w", v.want, ErrCorrupt)
	}
	return n, err
}
