package protect

import (
	"regexp"
	"strings"
)

// rustItem is a test module or test function, with its attributes.
type rustItem struct {
	parent     string // the path of the enclosing inline module; empty at the top
	name       string
	start, end int
}

type rustFile struct {
	tests      []rustItem
	moduleEnds map[string]int // where an item can be appended to each inline module, and to the file
	balanced   bool
}

var (
	// rustToken matches comments and literals whole, so that the brackets in them do not count.
	// A string that never ends is one token too, or each quote in it would be scanned to the end again.
	// Block comments and raw strings only begin here: finding their ends takes counting.
	rustToken = regexp.MustCompile(`^(?s:\s+|//[^\n]*|/\*|[bc]?r#*"|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.[^'\n]{0,8})'|\w+|.)`)
	// These two are matched against attributes without their spaces.
	testOnlyAttribute = regexp.MustCompile(`#\[cfg\((test|all\(([^()]*,|.*\),)?test[,)].*)\)?\]`)
	testAttribute     = regexp.MustCompile(`#\[(\w+::)*(test|rstest|test_case|quickcheck)[\](]`)
)

type token struct {
	text       string
	start, end int
}

// rustTokens returns the tokens of source, without spaces and comments.
func rustTokens(source string) []token {
	var tokens []token
	for at := 0; at < len(source); {
		text := rustToken.FindString(source[at:])
		end := at + len(text)
		switch {
		case text == "/*":
			end = blockCommentEnd(source, end)
		case strings.HasPrefix(text, "//"), strings.TrimSpace(text) == "":
		default:
			if text[0] != '"' && strings.HasSuffix(text, `"`) {
				closer := `"` + strings.Repeat("#", strings.Count(text, "#"))
				body, _, _ := strings.Cut(source[end:], closer)
				end = min(len(source), end+len(body)+len(closer))
			}
			tokens = append(tokens, token{source[at:end], at, end})
		}
		at = end
	}
	return tokens
}

func blockCommentEnd(source string, at int) int {
	for depth := 1; depth > 0 && at < len(source); {
		switch {
		case strings.HasPrefix(source[at:], "/*"):
			depth, at = depth+1, at+2
		case strings.HasPrefix(source[at:], "*/"):
			depth, at = depth-1, at+2
		default:
			at++
		}
	}
	return at
}

func scanRust(source string) rustFile {
	s := rustScanner{tokens: rustTokens(source), file: rustFile{moduleEnds: map[string]int{"": len(source)}, balanced: true}}
	s.items("", 0)
	if s.next < len(s.tokens) { // a stray closing brace: the tests below it still count
		s.file.balanced = false
		for s.next < len(s.tokens) {
			s.next++
			s.items("", 0)
		}
	}
	return s.file
}

type rustScanner struct {
	tokens []token
	next   int
	file   rustFile
}

func (s *rustScanner) peek(ahead int) string {
	if s.next+ahead < len(s.tokens) {
		return s.tokens[s.next+ahead].text
	}
	return ""
}

// skip passes one token, or a whole bracketed group.
func (s *rustScanner) skip() {
	first := s.next
	for depth := 0; s.next < len(s.tokens); {
		switch s.peek(0) {
		case "{", "(", "[":
			depth++
		case "}", ")", "]":
			depth--
		}
		if s.next++; depth <= 0 {
			return
		}
	}
	// The group never closes, so look for items inside it. Once is enough to find the tests
	// after a broken function, and keeps the scan linear.
	if s.file.balanced {
		s.file.balanced, s.next = false, first+1
	}
}

// items reads up to the brace that closes the current module.
func (s *rustScanner) items(parent string, depth int) {
	const maxModuleDepth = 32
	for s.peek(0) != "" && s.peek(0) != "}" {
		if s.peek(0) == "#" && s.peek(1) == "!" { // belongs to the module, not to the next item
			s.next += 2
			s.skip()
			continue
		}
		start := s.tokens[s.next].start
		attributes := s.attributes()
		kind, name := s.header()
		isTest := kind == "mod" && testOnlyAttribute.MatchString(attributes) || kind == "fn" && testAttribute.MatchString(attributes)
		switch {
		case kind == "mod" && !isTest && s.peek(0) == "{" && depth < maxModuleDepth:
			s.next++
			s.items(parent+"::"+name, depth+1)
			if s.peek(0) == "" {
				s.file.balanced = false
				return
			}
			s.file.moduleEnds[parent+"::"+name] = s.tokens[s.next].start
			s.next++
		case s.peek(0) == "{" || s.peek(0) == ";":
			s.skip()
		}
		if isTest {
			s.file.tests = append(s.file.tests, rustItem{parent, kind + " " + name, start, s.tokens[s.next-1].end})
		}
	}
}

func (s *rustScanner) attributes() string {
	first := s.next
	for s.peek(0) == "#" && s.peek(1) == "[" {
		s.next++
		s.skip()
	}
	var text strings.Builder
	for _, token := range s.tokens[first:s.next] {
		text.WriteString(token.text)
	}
	return text.String()
}

// header reads an item up to its body or semicolon, and names it if it is a module or function.
func (s *rustScanner) header() (kind, name string) {
	for {
		switch word := s.peek(0); word {
		case "", "{", "}", ";":
			return kind, name
		case "mod", "fn":
			if kind == "" {
				kind, name = word, s.peek(1)
			}
		}
		s.skip()
	}
}
