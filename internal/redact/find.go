package redact

import "slices"

// AgentOS's own tokens are a prefix and a run of base32.
const (
	tokenPrefix = "aos_"
	minTokenRun = 26
	maxTokenRun = 64
)

// minWrapWidth is the narrowest line that an encoder makes: xxd uses 60 columns,
// PEM 64 and MIME 76. Only after so long a line can a break be part of a secret,
// so ordinary lines are never held back.
const minWrapWidth = 60

// lineBreaks are the breaks of wrapped text, also as they look inside JSON.
var lineBreaks = []string{"\n", "\r\n", `\n`, `\r\n`, `\\n`}

// span is the place of a secret: data[start:end].
type span struct{ start, end int }

// index finds forms by their first two bytes, so that most positions of a text
// cost one table look-up however many secrets there are.
type index struct {
	firsts [1 << 8]bool       // bytes that can begin a secret
	pairs  [1 << 16 / 8]uint8 // a bit for each pair of bytes that can
	byPair map[uint16][]form
}

func pair(first, second byte) uint16 { return uint16(first) | uint16(second)<<8 }

func (x *index) init() {
	x.byPair = map[uint16][]form{}
	x.mark(tokenPrefix[0], tokenPrefix[1])
}

func (x *index) mark(first, second byte) uint16 {
	p := pair(first, second)
	x.firsts[first] = true
	x.pairs[p/8] |= 1 << (p % 8)
	return p
}

func (x *index) add(f form) {
	seconds := []byte{f.text[1]}
	if f.wraps {
		for _, lineBreak := range lineBreaks {
			seconds = append(seconds, lineBreak[0])
		}
	}
	for _, second := range seconds {
		if p := x.mark(f.text[0], second); !slices.Contains(x.byPair[p], f) {
			x.byPair[p] = append(x.byPair[p], f)
		}
	}
}

// find returns the secrets that start in data[from:], in order, overlapping ones
// merged. Unless data is final it stops at the first position where more data
// could make or lengthen a match, and returns that position, else len(data).
func (x *index) find(data []byte, from int, final bool) (spans []span, undecided int) {
	for at := x.skip(data, from); at < len(data); at = x.skip(data, at+1) {
		end, open := x.longestAt(data, at)
		switch last := len(spans) - 1; {
		case open && !final:
			return spans, at
		case end == 0:
		case last >= 0 && at < spans[last].end:
			spans[last].end = max(spans[last].end, end)
		default:
			spans = append(spans, span{at, end})
		}
	}
	return spans, len(data)
}

// skip returns the next position at which a secret could start.
func (x *index) skip(data []byte, at int) int {
	for ; at+1 < len(data); at++ {
		if p := pair(data[at], data[at+1]); x.pairs[p/8]&(1<<(p%8)) != 0 {
			break
		}
	}
	return at
}

// longestAt returns the end of the longest secret that starts at data[at], or 0.
// It reports open when data ends inside what could be one.
func (x *index) longestAt(data []byte, at int) (end int, open bool) {
	if at+1 == len(data) {
		return 0, x.firsts[data[at]]
	}
	end, open = matchToken(data, at)
	for _, f := range x.byPair[pair(data[at], data[at+1])] {
		formEnd, formOpen := f.match(data, at)
		end, open = max(end, formEnd), open || formOpen
	}
	return end, open
}

func matchToken(data []byte, at int) (end int, open bool) {
	run, open := form{text: tokenPrefix}.match(data, at)
	if run == 0 {
		return 0, open
	}
	end = run
	for end < len(data) && end-run < maxTokenRun && isBase32(data[end]) {
		end++
	}
	open = end == len(data) && end-run < maxTokenRun
	if end-run < minTokenRun {
		return 0, open
	}
	return end, open
}

func (f form) match(data []byte, at int) (end int, open bool) {
	for i := range len(f.text) {
		if f.wraps && at < len(data) && data[at] != f.text[i] {
			at = skipLineBreak(data, at)
		}
		if at == len(data) {
			return 0, true
		}
		if data[at] != f.text[i] {
			return 0, false
		}
		at++
	}
	return at, false
}

// skipLineBreak steps over a break that follows a full line of encoded text, or
// over as much of one as data holds.
func skipLineBreak(data []byte, at int) int {
	if at < minWrapWidth || isEncoded(data[at]) {
		return at
	}
	for _, lineBreak := range lineBreaks {
		n := min(len(lineBreak), len(data)-at)
		if string(data[at:at+n]) == lineBreak[:n] &&
			!slices.ContainsFunc(data[at-minWrapWidth:at], func(c byte) bool { return !isEncoded(c) }) {
			return at + n
		}
	}
	return at
}

func isBase32(c byte) bool { return 'A' <= c && c <= 'Z' || '2' <= c && c <= '7' }

// isEncoded reports whether c occurs in hex or in either base64 alphabet.
func isEncoded(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		c == '+' || c == '/' || c == '-' || c == '_' || c == '='
}
