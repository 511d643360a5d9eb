package worker

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
)

func FuzzAReplyIsReadNoFurtherThanItsLength(f *testing.F) {
	f.Add(uint32(2), []byte(`{}raw`))
	f.Add(uint32(69), []byte(`{}`))
	f.Add(uint32(1<<31), []byte(`{}`))
	f.Add(uint32(20_014), []byte(`{"failure":"`+strings.Repeat("x", 20_000)+`"}`))
	f.Fuzz(func(t *testing.T, size uint32, rest []byte) {
		stream := bytes.NewReader(append(binary.BigEndian.AppendUint32(nil, size), rest...))
		r, err := receive[reply](stream)
		if read := len(rest) - stream.Len(); read > int(size) || size > maxFrame && read > 0 || err == nil && read != int(size) {
			t.Errorf("of a message of %d bytes, %d were read (%v)", size, read, err)
		}
		if told := r.err(); told != nil && len(told.Error()) > 13<<10 {
			t.Errorf("the worker's error has %d bytes", len(told.Error()))
		}
	})
}
