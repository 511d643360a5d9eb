package redact

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

func isJSONDocument(data []byte) bool {
	data = bytes.TrimSpace(data)
	return len(data) > 0 && strings.IndexByte(`{["`, data[0]) >= 0 && json.Valid(data)
}

// replaceInJSON replaces spans in a valid document and keeps it valid. Punctuation
// stays, escapes go whole or not at all, and a number that holds a secret becomes a string.
func replaceInJSON(data []byte, spans []span) []byte {
	out := make([]byte, 0, len(data))
	inString, marked := false, false
	for at := 0; at < len(data); {
		end, isContent := nextUnit(data, at, inString)
		for len(spans) > 0 && spans[0].end <= at {
			spans, marked = spans[1:], false
		}
		switch {
		case !isContent || len(spans) == 0 || end <= spans[0].start:
			out, marked = append(out, data[at:end]...), false
			inString = inString != (data[at] == '"')
		case !inString:
			out = append(out, `"`+Marker+`"`...)
		case !marked:
			out, marked = append(out, Marker...), true
		}
		at = end
	}
	return out
}

// nextUnit returns the end of the indivisible piece at data[at], and whether it
// is content: a number, or a character or escape of a string.
func nextUnit(data []byte, at int, inString bool) (end int, isContent bool) {
	switch c := data[at]; {
	case c == '"':
		return at + 1, false
	case c == '\\' && data[at+1] == 'u':
		return at + len(`\u0000`), true
	case c == '\\':
		return at + 2, true
	case inString:
		_, size := utf8.DecodeRune(data[at:])
		return at + size, true
	case c == '-' || '0' <= c && c <= '9':
		return len(data) - len(bytes.TrimLeft(data[at:], "0123456789+-.eE")), true
	default:
		return at + 1, false
	}
}
