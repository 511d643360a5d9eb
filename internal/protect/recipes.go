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
	files     map[string]bool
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
	book := r.book(dir, candidates)
	for _, name := range candidates {
		r.shadows[path.Join(dir, name)] = len(book.files) > 0
	}
	asked := false
	for _, arg := range args {
		if _, ok := book.needs[arg]; ok {
			asked = true
			r.target(book, dir, arg)
		}
	}
	if !asked {
		r.target(book, dir, book.first)
	}
}

// book reads those of the named files that are in dir, with all that they include.
func (r *reach) book(dir string, names []string) *recipeBook {
	key := dir + unknown + strings.Join(names, unknown)
	if r.books[key] == nil {
		r.books[key] = &recipeBook{files: map[string]bool{}, needs: map[string][]string{}, commands: map[string][]string{}, variables: map[string]string{"MAKE": "make"}}
		for _, name := range names {
			r.readRecipes(r.books[key], dir, name, 0)
		}
	}
	return r.books[key]
}

func (r *reach) readRecipes(book *recipeBook, dir, name string, depth int) {
	const maxIncludeDepth = 3
	file, ok := resolve(dir, strings.Trim(name, `'"`))
	if !ok || depth > maxIncludeDepth || book.files[file] || !r.affords(len(file)) || !r.head(file).exists {
		return
	}
	r.files[file], book.files[file] = settings, true
	content := r.read(file)
	if !r.affords(len(content.text)) {
		return
	}
	var targets []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(content.text)) {
		if line = strings.TrimRight(line, "\r\n"); !r.affords(len(targets)) {
			return
		}
		if command := strings.TrimLeft(line, " \t"); command != line {
			for _, target := range targets {
				book.commands[target] = append(book.commands[target], strings.TrimLeft(command, "@-+"))
			}
		} else if m := recipeInclude.FindStringSubmatch(line); m != nil {
			for included := range strings.FieldsSeq(m[1]) {
				r.readRecipes(book, dir, included, depth+1)
			}
		} else if m := recipeVariable.FindStringSubmatch(line); m != nil {
			book.variables[m[1]] = strings.Trim(m[2], `'"`)
		} else if m := recipeHeader.FindStringSubmatch(line); m != nil {
			if targets = strings.Fields(m[1]); !r.affords(len(targets) * len(m[2])) {
				return
			}
			for _, target := range targets {
				book.needs[target] = append(book.needs[target], strings.Fields(m[2])...)
				if book.first == "" && !strings.HasPrefix(target, ".") {
					book.first = target
				}
			}
		}
	}
}

func (r *reach) target(book *recipeBook, dir, name string) {
	if _, ok := book.needs[name]; !ok || !r.once("target "+dir+unknown+name) {
		return
	}
	for _, needed := range book.needs[name] {
		r.target(book, dir, needed)
	}
	for _, command := range book.commands[name] {
		if !r.affords(len(command)) {
			return
		}
		command = recipeUse.ReplaceAllStringFunc(command, func(use string) string {
			if value := book.variables[strings.Trim(use, "$(){} ")]; r.affords(len(value)) {
				return value
			}
			return ""
		})
		r.shell(strings.ReplaceAll(command, "$$", "$"), site{dir, true})
	}
}
