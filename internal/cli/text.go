package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"agentos/internal/domain"
)

// plain makes anyone's text safe to print on a terminal.
func plain(text string) string { return domain.Visible(text) }

// download writes content as it is to a file or a pipe, and as plain text to a terminal.
func (s *session) download(fetch func(io.Writer) error) error {
	if !s.json && !isTerminal(s.stdout) {
		return fetch(s.stdout)
	}
	var content shownWhole
	if err := fetch(&content); err != nil {
		return err
	}
	return s.print(map[string]string{"content": string(content)}, strings.TrimSuffix(string(content), "\n"))
}

// shownWhole gathers a download for a terminal or for --json.
type shownWhole []byte

func (w *shownWhole) Write(p []byte) (int, error) {
	if len(*w)+len(p) > 32<<20 {
		return 0, domain.Problemf(domain.CodeTooLarge, "it is over the limit of 32 MiB for a terminal or --json").Then("Redirect it to a file, without --json.")
	}
	*w = append(*w, p...)
	return len(p), nil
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

var unbroken = strings.NewReplacer("\n", " ", "\t", " ")

// table keeps each cell on its line and in its column, so that none can pass for another row.
func table(rows ...[]string) string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = unbroken.Replace(plain(cell))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a Builder cannot fail
	return strings.TrimRight(out.String(), "\n")
}

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
