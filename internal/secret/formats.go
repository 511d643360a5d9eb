package secret

import (
	"bytes"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// nearName starts each of gitleaks' patterns that takes any random text after a vendor's name.
const nearName = `[\w.-]{0,50}?`

// vagueRules also match examples, identifiers or encoded data. A false finding withholds honest work.
var vagueRules = []string{
	"curl-auth-header", "curl-auth-user", "facebook-access-token", "facebook-page-access-token", "flutterwave-public-key", "jwt", "jwt-base64",
	"slack-legacy-workspace-token", "sourcegraph-access-token", "square-access-token", "vault-service-token",
}

// placeholder matches stand-ins, sandbox keys and the token in GitHub's documentation.
var placeholder = regexp.MustCompile(`(?i)example|placeholder|your[_-]|xxxxxx|abcdefgh|12345678|^[rs]k_test_|_16C7e42F292c6912E7710c838347Ae178B4a`)

// keyMaterial tells a private key from code that only names its first and last lines.
var keyMaterial = regexp.MustCompile(`[A-Za-z0-9+/]{40}`)

const privateKeyRule = "private-key"

// A pattern runs only this many bytes around its keywords, since patterns are slow.
const (
	reachBack       = 128
	reachToken      = 2 << 10
	reachPrivateKey = 16 << 10
)

// format is a well-known shape of key.
type format struct {
	id      string
	pattern *regexp.Regexp
	entropy float64          // a key has more bits than this to a character
	allowed []*regexp.Regexp // keys that are public
}

type keyword struct {
	text   []byte // lower case
	format int
}

// formatSet finds all formats in one pass over a text.
type formatSet struct {
	formats  []format
	starts   [1 << 16]bool        // of keywords, by foldedPair
	keywords map[uint16][]keyword // likewise
}

// knownFormats takes the rules of gitleaks and not its detector, whose imports
// would cost every command 5 MiB. So no comment in a file can switch a rule off.
var knownFormats = sync.OnceValues(func() (*formatSet, error) {
	var config struct {
		Rules []struct {
			ID, Regex, Path string
			Entropy         float64
			Keywords        []string
			Allowlists      []struct{ Regexes []string }
		}
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &config); err != nil {
		return nil, err
	}
	set := &formatSet{keywords: map[uint16][]keyword{}}
	for _, rule := range config.Rules {
		if rule.Path != "" || strings.Contains(rule.Regex, nearName) || slices.Contains(vagueRules, rule.ID) {
			continue
		}
		f := format{id: rule.ID, pattern: regexp.MustCompile(rule.Regex), entropy: rule.Entropy}
		for _, list := range rule.Allowlists {
			for _, pattern := range list.Regexes {
				f.allowed = append(f.allowed, regexp.MustCompile(pattern))
			}
		}
		set.add(f, rule.Keywords)
	}
	return set, nil
})

func (s *formatSet) add(f format, keywords []string) {
	for _, word := range keywords {
		text := []byte(strings.ToLower(word))
		start := foldedPair(text)
		s.starts[start], s.keywords[start] = true, append(s.keywords[start], keyword{text, len(s.formats)})
	}
	s.formats = append(s.formats, f)
}

// foldedPair is the same for two bytes in any case, and for a few other pairs.
func foldedPair(text []byte) uint16 { return uint16(text[0])<<8 | uint16(text[1]) | 0x2020 }

type window struct{ start, end int }

// find reports the offsets of each format's keys in text, in order.
func (s *formatSet) find(text []byte, report func(rule string, offsets []int)) {
	windows := s.windows(text)
	for _, i := range slices.Sorted(maps.Keys(windows)) {
		f := s.formats[i]
		var offsets []int
		for _, w := range windows[i] {
			for _, match := range f.pattern.FindAllSubmatchIndex(text[w.start:w.end], -1) {
				if len(match) > 2 && match[2] >= 0 {
					match = match[2:] // the first group is the key, without what surrounds it
				}
				if f.isKey(text[w.start+match[0] : w.start+match[1]]) {
					offsets = append(offsets, w.start+match[0])
				}
			}
		}
		report(f.id, offsets)
	}
}

// windows returns, by format, the stretches of text around its keywords.
func (s *formatSet) windows(text []byte) map[int][]window {
	found := map[int][]window{}
	for at := range len(text) - 1 {
		start := foldedPair(text[at:])
		if !s.starts[start] {
			continue
		}
		for _, k := range s.keywords[start] {
			if !bytes.EqualFold(text[at:min(len(text), at+len(k.text))], k.text) {
				continue
			}
			w, earlier := window{max(0, at-reachBack), min(len(text), at+s.formats[k.format].reach())}, found[k.format]
			if last := len(earlier) - 1; last >= 0 && w.start <= earlier[last].end {
				earlier[last].end = w.end
			} else {
				found[k.format] = append(earlier, w)
			}
		}
	}
	return found
}

func (f format) reach() int {
	if f.id == privateKeyRule {
		return reachPrivateKey
	}
	return reachToken
}

func (f format) isKey(match []byte) bool {
	if f.id == privateKeyRule {
		return keyMaterial.Match(match)
	}
	return entropy(match) > f.entropy && !placeholder.Match(match) &&
		!slices.ContainsFunc(f.allowed, func(public *regexp.Regexp) bool { return public.Match(match) })
}

// entropy is Shannon's, in bits to a byte.
func entropy(text []byte) (bits float64) {
	var counts [1 << 8]int
	for _, c := range text {
		counts[c]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
