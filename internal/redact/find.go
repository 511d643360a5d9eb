package redact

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

// search is one pass of an index over a text.
type search struct {
	*index
	data   []byte
	tokens bool // AgentOS's own tokens count, known or not
	// edge is the next place where the text ends or may be wrapped. A form that starts
	// just before it has no whole prefix for the filter to see.
	edge int
}

// find returns the secrets that start in data[from:], in order, overlapping ones
// merged. Unless data is final it stops at the first position where more data
// could make or lengthen a match, and returns that position, else len(data).
func (s *search) find(from int, final bool) (spans []span, undecided int) {
	for at := s.skip(from); at < len(s.data); at = s.skip(at + 1) {
		end, open := s.longestAt(at)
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
	return spans, len(s.data)
}

// skip returns the next position at which a secret could start.
func (s *search) skip(at int) int {
	if s.edge <= at {
		s.edge = nextEdge(s.data, at+1)
	}
	return s.filter.next(s.data[:s.edge], at)
}

// nextEdge returns the first position, from at, that ends a full line of encoded text, or else len(data).
func nextEdge(data []byte, at int) int {
	for at = max(at, minWrapWidth); at < len(data); {
		if run := encodedRun(data, at); run < minWrapWidth {
			at += minWrapWidth - run
			continue
		}
		for at < len(data) && isEncoded(data[at]) {
			at++
		}
		return at
	}
	return len(data)
}

// encodedRun counts the encoded characters just before data[at], up to minWrapWidth.
func encodedRun(data []byte, at int) (run int) {
	for run < min(at, minWrapWidth) && isEncoded(data[at-run-1]) {
		run++
	}
	return run
}

// longestAt returns the end of the longest secret that starts at data[at], or 0.
// It reports open when data ends inside what could be one.
func (s *search) longestAt(at int) (end int, open bool) {
	if s.tokens {
		end, open = matchToken(s.data, at)
	}
	if at+1 == len(s.data) {
		return 0, open || s.firsts[s.data[at]]
	}
	for _, f := range s.byPair[[2]byte(s.data[at:])] {
		formEnd, formOpen := f.match(s.data, at)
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
	if isEncoded(data[at]) || encodedRun(data, at) < minWrapWidth {
		return at
	}
	for _, lineBreak := range lineBreaks {
		n := min(len(lineBreak), len(data)-at)
		if string(data[at:at+n]) == lineBreak[:n] {
			return at + n
		}
	}
	return at
}

func isBase32(c byte) bool { return 'A' <= c && c <= 'Z' || '2' <= c && c <= '7' }

// isEncoded reports whether c occurs in hex or in either base64 alphabet.
func isEncoded(c byte) bool { return encodedAlphabet[c] }

var encodedAlphabet = func() (set [1 << 8]bool) {
	for _, c := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_=") {
		set[c] = true
	}
	return set
}()
