package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// page is what the tests need of a Markdown file.
type page struct {
	anchors []string
	links   []string
	spans   []string            // of code, within a line
	blocks  map[string][]string // of code, by language
}

var (
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	htmlSource  = regexp.MustCompile(`(?:src|href)="([^"]+)"`)
)

// anchor is the one that GitHub gives a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

func parsePage(source []byte) page {
	p := page{blocks: map[string][]string{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			first := anchor(string(node.Lines().Value(source)))
			name := first
			for n := 1; slices.Contains(p.anchors, name); n++ {
				name = first + "-" + strconv.Itoa(n)
			}
			p.anchors = append(p.anchors, name)
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.HTMLBlock:
			for _, match := range htmlSource.FindAllSubmatch(node.Lines().Value(source), -1) {
				p.links = append(p.links, string(match[1]))
			}
		case *ast.CodeSpan:
			var span []byte
			for part := node.FirstChild(); part != nil; part = part.NextSibling() {
				span = append(span, part.(*ast.Text).Value(source)...)
			}
			p.spans = append(p.spans, strings.ReplaceAll(string(span), "\n", " "))
		case *ast.FencedCodeBlock:
			language := string(node.Language(source))
			p.blocks[language] = append(p.blocks[language], string(node.Lines().Value(source)))
		case *ast.CodeBlock:
			p.blocks[""] = append(p.blocks[""], string(node.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// read returns the files that match any of the patterns, by their paths from the repository's top.
func read(t *testing.T, patterns ...string) map[string][]byte {
	t.Helper()
	top, files := os.DirFS(".."), map[string][]byte{}
	for _, pattern := range patterns {
		names, err := doublestar.Glob(top, pattern, doublestar.WithFilesOnly())
		if err != nil || len(names) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		for _, name := range names {
			if files[name], err = fs.ReadFile(top, name); err != nil {
				t.Fatal(err)
			}
		}
	}
	return files
}

func manual(t *testing.T) map[string]page {
	t.Helper()
	pages := map[string]page{}
	for name, source := range read(t, "*.md", "docs/**/*.md", "{e2e,examples,web}/README.md") {
		pages[name] = parsePage(source)
	}
	return pages
}

// resolve returns the file that a link on a page leads to, and whether that has its anchor.
func resolve(pages map[string]page, from, link string) (file string, found bool) {
	address, fragment, _ := strings.Cut(link, "#")
	if file = from; address != "" {
		file = filepath.Join(filepath.Dir(from), address)
	}
	_, err := os.Stat(filepath.Join("..", file))
	return file, err == nil && (fragment == "" || slices.Contains(pages[file].anchors, fragment))
}

func TestLinksResolve(t *testing.T) {
	pages := manual(t)
	for link, want := range map[string]bool{"start.md#install": true, "start.md#nowhere": false, "nowhere.md": false, "#nowhere": false} {
		if _, found := resolve(pages, "docs/goals.md", link); found != want {
			t.Fatalf("%s resolves: %t", link, found)
		}
	}
	listed := map[string]bool{}
	for name, p := range pages {
		for _, link := range p.links {
			file, found := resolve(pages, name, link)
			if !found && !strings.Contains(link, "://") {
				t.Errorf("%s: the link %s leads nowhere", name, link)
			}
			listed[file] = listed[file] || name == "README.md"
		}
	}
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !listed[name] {
			t.Errorf("README.md does not list %s", name)
		}
	}
}

func TestPagesThatTheSourceNamesExist(t *testing.T) {
	pages, named := manual(t), regexp.MustCompile(`[\s"]docs/[\w/-]+\.md(#[\w-]+)?`)
	for name, source := range read(t, "{bench,deploy,internal,scripts}/**/*.{go,service,sh,yml}") {
		for _, link := range named.FindAll(source, -1) {
			if _, found := resolve(pages, "README.md", string(link[1:])); !found && !strings.HasSuffix(name, "_test.go") {
				t.Errorf("%s names %s, which does not exist", name, link[1:])
			}
		}
	}
}
