package link

import (
	"encoding/binary"
	"io"
)

// joined writes a yamux frame in one piece. yamux writes its header and its body apart,
// which wakes the host twice for each line that an agent prints.
type joined struct {
	io.ReadWriteCloser
	frame []byte // holds a header while its body is to come
}

func (j *joined) Write(p []byte) (int, error) {
	if len(j.frame) == 0 && len(p) == muxHeaderSize && p[1] == muxTypeData && binary.BigEndian.Uint32(p[8:]) > 0 {
		j.frame = append(j.frame, p...)
		return len(p), nil
	}
	whole := append(j.frame, p...) //nolint:gocritic // the buffer is kept, emptied
	j.frame = whole[:0]
	if _, err := j.ReadWriteCloser.Write(whole); err != nil {
		return 0, err
	}
	return len(p), nil
}
