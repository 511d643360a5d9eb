package redact

import "encoding/binary"

// index holds the forms of all secrets. Nearly every position of a text is settled
// by one look at the filter, however many there are; the rest go through byPair.
type index struct {
	filter filter
	forms  map[form]bool
	firsts [1 << 8]bool       // bytes that begin a form
	byPair map[[2]byte][]form // by the first two bytes of the text that they match
}

func (x *index) add(f form) {
	if x.forms[f] {
		return
	}
	x.forms[f], x.firsts[f.text[0]] = true, true
	x.filter.add(f.text)
	seconds := []byte{f.text[1]}
	if f.wraps {
		seconds = append(seconds, '\n', '\r', '\\') // what lineBreaks begin with
	}
	for _, second := range seconds {
		pair := [2]byte{f.text[0], second}
		x.byPair[pair] = append(x.byPair[pair], f)
	}
}

const (
	// prefixLength is how much of a form the filter sees. No form is shorter than MinLength.
	prefixLength = 8
	// filterBits gives a few hundred secrets one false hit in some hundred positions.
	filterBits = 20
)

// filter has a bit for the hash of each form's prefix.
type filter [1 << filterBits / 64]uint64

func slot(prefix uint64) (word, bit uint64) {
	hash := prefix * 0x9E3779B97F4A7C15 >> (64 - filterBits) // Fibonacci hashing
	return hash / 64, 1 << (hash % 64)
}

func (f *filter) add(text string) {
	word, bit := slot(binary.LittleEndian.Uint64([]byte(text[:prefixLength])))
	f[word] |= bit
}

// next returns the first position, from at, that may begin a form or a token, or
// that has less than a prefix after it.
func (f *filter) next(data []byte, at int) int {
	token := binary.LittleEndian.Uint32([]byte(tokenPrefix))
	for ; at+prefixLength <= len(data); at++ {
		prefix := binary.LittleEndian.Uint64(data[at : at+prefixLength])
		if word, bit := slot(prefix); f[word]&bit != 0 || uint32(prefix) == token {
			break
		}
	}
	return at
}
