package proof

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzOnlyTheSignedFileVerifies(f *testing.F) {
	key := newKey(f)
	file := newDraft().sign(f, key)
	f.Add(uint16(0), uint16(0), []byte{})
	f.Add(uint16(124), uint16(12), []byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")) // a size below zero
	f.Add(uint16(512), uint16(1), []byte("["))
	f.Add(uint16(0), uint16(65535), []byte("no proof"))
	f.Fuzz(func(t *testing.T, at, length uint16, with []byte) {
		from := min(int(at), len(file))
		other := slices.Concat(file[:from], with, file[min(from+int(length), len(file)):])
		if why := refusal(t, other, key.Public()); (why == "") != bytes.Equal(other, file) {
			t.Errorf("with %q for %d bytes at %d: %q", with, length, at, why)
		}
	})
}
