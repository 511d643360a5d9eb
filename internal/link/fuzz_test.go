package link

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
)

func FuzzFieldsKeepEveryByte(f *testing.F) {
	f.Add("sh,-c,,\xff\x00\n")
	f.Add("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")
	f.Fuzz(func(t *testing.T, text string) {
		fields := strings.Split(text, ",")
		if back, err := decodeFields(encodeFields(fields)); err != nil || !slices.Equal(back, fields) {
			t.Errorf("%q came back as %q (%v)", fields, back, err)
		}
		if read, _ := decodeFields([]byte(text)); len(encodeFields(read)) > len(text) {
			t.Errorf("%q is read as the longer %q", text, read)
		}
	})
}

func FuzzNoFrameThatStartsSomethingPassesTheGuard(f *testing.F) {
	const data, opening = "\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02ok", "\x00\x01\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00"
	f.Add([]byte(data + data + opening + data))
	f.Add([]byte(data[:8] + "\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		failed := false
		passed, _ := io.ReadAll(&guard{from: bufio.NewReader(bytes.NewReader(sent)), fail: func(error) { failed = true }})
		if !failed || !bytes.HasPrefix(sent, passed) {
			t.Fatalf("%q passed as %q, and the link ended: %t", sent, passed, failed)
		}
		for len(passed) > 0 {
			size := muxHeaderSize
			if passed[1] == muxTypeData {
				size += int(binary.BigEndian.Uint32(passed[8:]))
			}
			if passed[3]&muxFlagSYN != 0 || size > 2*maxPayload {
				t.Fatalf("the header %q passed", passed[:muxHeaderSize])
			}
			passed = passed[min(size, len(passed)):]
		}
	})
}
