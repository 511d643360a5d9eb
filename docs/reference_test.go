// Package docs holds only the tests of the manual, which also write its generated pages.
package docs

import (
	"flag"
	"os"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/cli"
)

var update = flag.Bool("update", false, "rewrite docs/reference")

func TestReferenceIsCurrent(t *testing.T) {
	document := api.OpenAPI()
	for file, page := range map[string]string{
		"reference/cli.md":   commandsPage(cli.Commands()),
		"reference/api.md":   routesPage(document),
		"reference/types.md": typesPage(document),
	} {
		want := "<!-- Written by `make generate`. -->\n" + page
		if *update {
			if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(file); string(got) != want {
			t.Errorf("docs/%s is out of date; run: make generate", file)
		}
	}
}

// prose makes plain text safe in Markdown. Code spans stay as they are.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`, "[", `\[`, "$", `\$`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

// table is a Markdown table after a blank line, or nothing if it has no rows.
func table(heads []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	escape := strings.NewReplacer("|", `\|`, "\n", " ")
	line := func(cells []string) (text string) {
		for _, cell := range cells {
			text += "| " + escape.Replace(cell) + " "
		}
		return text + "|\n"
	}
	var out strings.Builder
	out.WriteString("\n" + line(heads) + strings.Repeat("|---", len(heads)) + "|\n")
	for _, row := range rows {
		out.WriteString(line(row))
	}
	return out.String()
}

func link(text, heading string) string { return "[" + text + "](#" + anchor(heading) + ")" }
