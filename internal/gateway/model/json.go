package model

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"
)

const (
	maxDepth  = 256
	maxFields = 64 // of an object that the door reads; tool inputs and schemas may have more
)

// parseJSON checks that body is JSON of bounded depth. It also returns the most
// bytes that its text can grow to on the way to a tokenizer, and so, since a token
// is at least a byte, the most tokens.
func parseJSON(body string) (root gjson.Result, tokens int64, err error) {
	growth, depth := 0, 0
	for at := 0; at < len(body) && depth <= maxDepth; at++ {
		switch body[at] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',', ':':
			growth++ // a space, when a tool's input or schema is written out again
		case 'e', 'E':
			growth += 16 // an exponent, written as zeros
		case '"':
			end, more := scanString(body, at+1)
			at, growth = end, growth+more
		}
	}
	if depth > maxDepth {
		return root, 0, badRequest("the request is nested more than %d deep", maxDepth)
	}
	if !utf8.ValidString(body) || !gjson.Valid(body) {
		return root, 0, badRequest("the request is not valid JSON in UTF-8")
	}
	return gjson.Parse(body), int64(len(body) + growth), nil
}

var endsPlainText = func() (table [256]bool) {
	for c := range table {
		table[c] = c == '"' || c == '\\' || c >= utf8.RuneSelf
	}
	return table
}()

// scanString returns the position of the quote that ends a string, and by how
// many bytes the string can grow.
func scanString(body string, at int) (end, growth int) {
	const escapeSize = len(`\u0000`)
	for at < len(body) {
		switch c := body[at]; {
		case !endsPlainText[c]:
			at++
		case c == '"':
			return at, growth
		case c != '\\':
			r, size := utf8.DecodeRuneInString(body[at:])
			at, growth = at+size, growth+widest(r)-size
		case strings.HasPrefix(body[at:], `\u`) && at+escapeSize <= len(body):
			code, _ := strconv.ParseUint(body[at+2:at+escapeSize], 16, 16)
			at, growth = at+2, growth+widest(rune(code))-escapeSize
		default:
			at += 2
		}
	}
	return at, growth
}

// widest returns the most bytes that a character can become: JSON escapes, or what
// Unicode normalisation expands it to, which for one ligature is 33 bytes.
func widest(r rune) int {
	var encoded [utf8.UTFMax]byte
	expanded := norm.NFKD.Properties(utf8.AppendRune(encoded[:0], r)).Decomposition()
	return max(len(`\u0000`)*max(utf16.RuneLen(r), 1), len(expanded))
}

// object is a JSON object that any parser reads as the door does.
type object []field

type field struct {
	name  string
	value gjson.Result
}

// readObject refuses repeated names, and names with escapes or capitals, on which
// parsers disagree. what names the value in an error.
func readObject(value gjson.Result, what string) (o object, err error) {
	if !value.IsObject() {
		return nil, badRequest("%s must be an object", what)
	}
	o = make(object, 0, 4)
	value.ForEach(func(name, value gjson.Result) bool {
		switch {
		case len(o) == maxFields:
			err = badRequest("%s has more than %d fields", what, maxFields)
		case strings.ContainsFunc(name.Raw, func(r rune) bool { return r == '\\' || r >= utf8.RuneSelf || 'A' <= r && r <= 'Z' }):
			err = badRequest("the field name %.100s in %s is not plain lower case", name.Raw, what)
		case o.get(name.Str).Exists():
			err = badRequest("%s has the field %.100s twice", what, name.Raw)
		}
		o = append(o, field{name.Str, value})
		return err == nil
	})
	return o, err
}

func (o object) get(name string) gjson.Result {
	for i := range o {
		if o[i].name == name {
			return o[i].value
		}
	}
	return gjson.Result{}
}

// isSet reports whether a value is present and not null.
func isSet(value gjson.Result) bool { return value.Type != gjson.Null }

// eachItem calls visit for the items of a list, which may be missing, until one fails.
func eachItem(list gjson.Result, what string, visit func(index int, item gjson.Result) error) (err error) {
	if !isSet(list) {
		return nil
	}
	if !list.IsArray() {
		return badRequest("%s must be a list", what)
	}
	list.ForEach(func(index, item gjson.Result) bool {
		err = visit(int(index.Num), item)
		return err == nil
	})
	return err
}

// readCount reads a whole number in plain digits, which all parsers agree on.
func readCount(value gjson.Result, what string) (int64, error) {
	count, err := strconv.ParseUint(value.Raw, 10, 30)
	if err != nil {
		return 0, badRequest("%s must be a whole number below a billion", what)
	}
	return int64(count), nil
}
