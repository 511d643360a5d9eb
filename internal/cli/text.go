package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// acts reports whether a terminal would act on r and not show it, or reorder text because of it.
func acts(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// plain makes anyone's text safe to print on a terminal. Colours are dropped, and
// any other control character is shown, so that none can hide what follows it.
func plain(text string) string {
	return escapeControls(strings.ReplaceAll(colour.ReplaceAllString(text, ""), "\r\n", "\n"))
}

// escapeControls writes control characters as JSON does, so that it keeps JSON valid.
func escapeControls(text string) string {
	var out strings.Builder
	for _, r := range text {
		if acts(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// download writes content as it is to a file or a pipe, and as plain text to a terminal.
func (s *session) download(fetch func(io.Writer) error) error {
	if !s.json && !isTerminal(s.stdout) {
		return fetch(s.stdout)
	}
	var content bytes.Buffer
	if err := fetch(&content); err != nil {
		return err
	}
	return s.print(map[string]string{"content": content.String()}, strings.TrimSuffix(content.String(), "\n"))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// style is a terminal's colour or weight.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// painter styles text, if it is true.
type painter bool

func painterFor(stream any) painter {
	return painter(isTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

func (p painter) in(s style, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+by)
}

func table(rows ...[]string) string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a Builder cannot fail
	return strings.TrimRight(out.String(), "\n")
}

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
