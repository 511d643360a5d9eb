package protect

import (
	"path"
	"regexp"
	"strings"
)

var (
	makefiles = []string{"GNUmakefile", "makefile", "Makefile"}
	justfiles = []string{"justfile", "Justfile", ".justfile", "JUSTFILE"}

	recipeInclude  = regexp.MustCompile(`^(?:-?include|import\??)\s+(.*)`)
	recipeHeader   = regexp.MustCompile(`^@?([^\s:=#][^:=#]*):([^=].*)?$`)
	recipeVariable = regexp.MustCompile(`^(?:export +)?(\w+) *[:?]?= *(.*)`)
	recipeUse      = regexp.MustCompile(`\$[({]\w+[)}]|\{\{ *\w+ *\}\}`)
)

// recipeBook is as much of a Makefile or justfile as it takes to find the commands behind a target.
type recipeBook struct {
	first     string
	needs     map[string][]string
	commands  map[string][]string
	variables map[string]string
}

// recipes protects the files that make or just reads, and follows the commands of the requested targets.
func (r *reach) recipes(program string, args []string, dir string) {
	for _, folder := range optionValues(args, "-C", "--directory", "--working-directory") {
		if inner, ok := resolve(dir, folder); ok {
			dir = inner
			r.enter(dir)
		}
	}
	candidates := optionValues(args, "-f", "--file", "--justfile")
	if len(candidates) == 0 {
		candidates = makefiles
		if program == "just" {
			candidates = justfiles
		}
	}
	book := recipeBook{needs: map[string][]string{}, commands: map[string][]string{}, variables: map[string]string{"MAKE": "make"}}
	found := false
	for _, name := range candidates {
		found = r.readRecipes(&book, dir, name, 0) || found
	}
	for _, name := range candidates {
		r.shadows[path.Join(dir, name)] = found
	}
	asked := false
	for _, arg := range args {
		if _, ok := book.needs[arg]; ok {
			asked = true
			r.target(&book, dir, arg)
		}
	}
	if !asked {
		r.target(&book, dir, book.first)
	}
}

func (r *reach) readRecipes(book *recipeBook, dir, name string, depth int) bool {
	const maxIncludeDepth = 3
	file, ok := resolve(dir, strings.Trim(name, `'"`))
	if !ok || depth > maxIncludeDepth {
		return false
	}
	content := r.read(file)
	if !content.exists {
		return false
	}
	r.files[file] = settings
	var targets []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(content.text)) {
		line = strings.TrimRight(line, "\r\n")
		if command := strings.TrimLeft(line, " \t"); command != line {
			for _, target := range targets {
				book.commands[target] = append(book.commands[target], strings.TrimLeft(command, "@-+"))
			}
		} else if m := recipeInclude.FindStringSubmatch(line); m != nil {
			for included := range strings.FieldsSeq(m[1]) {
				if included != name {
					r.readRecipes(book, dir, included, depth+1)
				}
			}
		} else if m := recipeVariable.FindStringSubmatch(line); m != nil {
			book.variables[m[1]] = strings.Trim(m[2], `'"`)
		} else if m := recipeHeader.FindStringSubmatch(line); m != nil {
			targets = strings.Fields(m[1])
			for _, target := range targets {
				book.needs[target] = append(book.needs[target], strings.Fields(m[2])...)
				if book.first == "" && !strings.HasPrefix(target, ".") {
					book.first = target
				}
			}
		}
	}
	return true
}

func (r *reach) target(book *recipeBook, dir, name string) {
	if _, ok := book.needs[name]; !ok || !r.once("target "+dir+unknown+name) {
		return
	}
	for _, needed := range book.needs[name] {
		r.target(book, dir, needed)
	}
	for _, command := range book.commands[name] {
		command = recipeUse.ReplaceAllStringFunc(command, func(use string) string {
			return book.variables[strings.Trim(use, "$(){} ")]
		})
		r.shell(strings.ReplaceAll(command, "$$", "$"), site{dir, true})
	}
}
