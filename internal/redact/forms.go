package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// form is one way in which a secret may be written.
type form struct {
	text  string
	wraps bool // encoders break it into lines
}

// formsOf returns the ways to write secret, some of them more than once.
func formsOf(secret string) []form {
	var forms []form
	for _, value := range spellings(secret) {
		for _, text := range distinct(append(urlForms(value), value)) {
			forms = append(forms, form{text: text})
			for _, once := range jsonForms(text) {
				// Twice is for JSON that a tool printed, inside the JSON of an event.
				forms = append(forms, form{text: once})
				for _, twice := range jsonForms(once) {
					forms = append(forms, form{text: twice})
				}
			}
		}
		hexed := hex.EncodeToString([]byte(value))
		for _, text := range append(base64Forms(value), hexed, strings.ToUpper(hexed)) {
			forms = append(forms, form{text: text, wraps: true})
		}
	}
	for _, line := range keyLines(secret) {
		for _, text := range jsonForms(line) {
			forms = append(forms, form{text: text})
		}
	}
	return forms
}

// spellings returns secret as files and terminals change it: with either kind of
// line end, and with or without a last one.
func spellings(secret string) []string {
	trimmed := strings.TrimSpace(secret)
	unix := strings.ReplaceAll(trimmed, "\r\n", "\n")
	values := []string{secret, trimmed, unix, strings.ReplaceAll(unix, "\n", "\r\n")}
	return slices.DeleteFunc(distinct(values), func(value string) bool { return len(value) < MinLength })
}

// minKeyLine is the length from which a line of base64 is taken for key material.
const minKeyLine = 40

// keyLines returns the lines of base64 in a secret such as a PEM key, also one inside
// JSON. They give it away when it is printed indented, numbered or in part. Its other
// lines, and certificates, are ordinary text elsewhere.
func keyLines(secret string) (lines []string) {
	var public, continued bool
	for line := range strings.Lines(strings.NewReplacer(`\r`, "", `\n`, "\n").Replace(secret)) {
		line = strings.TrimSpace(line)
		if _, label, begins := strings.Cut(line, "-----BEGIN "); begins {
			public = strings.Contains(label, "CERTIFICATE") || strings.Contains(label, "PUBLIC")
		}
		continued = !public && base64Line.MatchString(line) && (len(line) >= minKeyLine || continued && len(line) >= MinLength)
		if continued {
			lines = append(lines, line)
		}
	}
	return lines
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}

// base64Forms returns value's encoding, and for each alignment within longer
// data the characters that depend on value alone.
func base64Forms(value string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			forms = append(forms, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
		}
	}
	return forms
}

var (
	base64Line    = regexp.MustCompile(`^[A-Za-z0-9+/]+=*$`)
	percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)
	// keptByJavaScript undoes the escapes that encodeURIComponent does not make.
	keptByJavaScript = strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")
)

func urlForms(value string) []string {
	query := url.QueryEscape(value)
	strict := strings.ReplaceAll(query, "+", "%20")
	return []string{
		query,
		strict,
		url.PathEscape(value),
		url.User(value).String(),
		keptByJavaScript.Replace(strict),
		strings.ReplaceAll(strict, "%2F", "/"), // Python
		percentEscape.ReplaceAllStringFunc(strict, strings.ToLower),
	}
}

// jsonForms returns text as the common encoders write it inside a JSON string.
func jsonForms(text string) []string {
	minimal := escapeJSON(text, false)
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(minimal)) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return distinct([]string{minimal, escapeJSON(text, true), ascii.String(), strings.ReplaceAll(ascii.String(), "/", `\/`)})
}

func escapeJSON(text string, html bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(text) // a string always encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}
