package protect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"
)

// reach is what the checks refer to, directly and through the scripts that they run.
type reach struct {
	commits   []Files         // a file is taken from the first that has it
	files     map[string]role // check scripts, and the settings and expected output that checks name
	named     map[string]bool // every argument that could be a path
	searched  map[string]bool // the workDirs, and the folders that a test runner is pointed at
	workDirs  map[string]bool // where commands run
	shadows   map[string]bool // names that would take the place of an existing Makefile or justfile
	scripts   map[script]bool // package.json scripts
	selectors []string        // names of tests that a check asks for
	followed  map[string]bool
	effort    int // of maxEffort
	// These spare reading a file again for each command that names it.
	heads    map[string]version
	books    map[string]*recipeBook
	packages map[string][]object
}

// site is where a command stands.
type site struct {
	dir string
	// indirect is set inside a script or recipe, and where the command's output is examined.
	// What runs there is more likely the program under test than the judge of it.
	indirect bool
}

var (
	shells       = []string{"sh", "bash", "dash", "zsh", "ksh", ".", "source"}
	interpreter  = wholeName(`python[\d.]*`, `pypy3?`, `node`, `tsx`, `ts-node`, `deno`, `bun`, `ruby`, `perl`, `php`, `lua`, `Rscript`)
	runnerName   = wholeName(`pytest`, `py\.test`, `jest`, `vitest`, `mocha`, `playwright`, `ava`, `tap`, `tape`, `tox`, `nox`, `bats`)
	checkWord    = regexp.MustCompile(`(?i)(^|[^a-z])((run|self|smoke|unit)?tests?|checks?|verify|validate|lint|smoke|ci|e2e|spec|assert|acceptance|grade)([^a-z]|$)`)
	expectedWord = regexp.MustCompile(`(?i)(^|[^a-z])(expected|golden|want)([^a-z]|$)`)
	shellShebang = regexp.MustCompile(`^#!.*\b(ba|da|z|k)?sh\b`)
	plainName    = regexp.MustCompile(`^[\w -]{4,}$`)
)

func follow(checks []string, commits ...Files) *reach {
	r := &reach{
		commits: commits, files: map[string]role{}, named: map[string]bool{}, searched: map[string]bool{}, workDirs: map[string]bool{},
		shadows: map[string]bool{}, scripts: map[script]bool{}, followed: map[string]bool{},
		heads: map[string]version{}, books: map[string]*recipeBook{}, packages: map[string][]object{},
	}
	r.enter(".")
	for _, check := range checks {
		r.shell(check, site{dir: "."})
	}
	return r
}

// names reports whether a check asks for this very file.
func (r *reach) names(file string) bool { return r.named[file] || r.files[file] != code }

func (r *reach) read(file string) version {
	for _, commit := range r.commits {
		if found := read(commit, file); found.exists {
			return found
		}
	}
	return version{}
}

// head is read, for a file's first bytes.
func (r *reach) head(file string) version {
	head, known := r.heads[file]
	if !known {
		head = r.read(file)
		head.text = strings.Clone(head.text[:min(len(head.text), 256)])
		r.heads[file] = head
	}
	return head
}

// affords counts the work of following so many bytes, and reports whether there is room for it.
func (r *reach) affords(size int) bool {
	r.effort += size
	return r.effort <= maxEffort
}

// once reports whether key is new, which ends cycles among scripts.
func (r *reach) once(key string) bool {
	const maxFollowed = 500
	if r.followed[key] || len(r.followed) >= maxFollowed {
		return false
	}
	r.followed[key] = true
	return true
}

// resolve returns the repository path that an argument would name in dir.
func resolve(dir, arg string) (string, bool) {
	file := path.Join(dir, arg)
	return file, arg != "" && !path.IsAbs(arg) && !strings.Contains(file, unknown) && file != ".." && !strings.HasPrefix(file, "../")
}

func (r *reach) shell(text string, at site) {
	if len(text) > maxScript || !r.affords(len(text)) {
		return
	}
	if file, err := parseCheck(text); err == nil {
		r.walk(file, &at)
	}
}

func (r *reach) walk(root syntax.Node, at *site) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == root {
			return true
		}
		switch node := node.(type) {
		case *syntax.Subshell:
			r.walk(node, &site{at.dir, at.indirect})
			return false
		case *syntax.CmdSubst, *syntax.ProcSubst:
			r.walk(node, &site{at.dir, true})
			return false
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe && !isTee(node.Y) {
				r.walk(node, &site{at.dir, true})
				return false
			}
		case *syntax.Stmt:
			if _, isCall := node.Cmd.(*syntax.CallExpr); isCall && slices.ContainsFunc(node.Redirs, savesOutput) {
				r.walk(node, &site{at.dir, true})
				return false
			}
		case *syntax.CallExpr:
			r.call(words(node), at)
		}
		return true
	})
}

func isTee(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && slices.Contains([]string{"tee", "tail", "cat"}, call.Args[0].Lit())
}

func savesOutput(redirect *syntax.Redirect) bool {
	return redirect.Op == syntax.RdrOut && redirect.N == nil && redirect.Word.Lit() != "/dev/null"
}

func (r *reach) enter(dir string) {
	r.workDirs[dir], r.searched[dir] = true, true
}

func (r *reach) call(args []string, at *site) {
	if len(args) == 0 || !r.affords(len(args)) {
		return
	}
	if inner, ok := unwrap(args); ok {
		r.call(inner, at)
		return
	}
	program, operands := path.Base(args[0]), args[1:]
	r.noteArguments(args, at.dir)
	switch {
	case program == "cd" || program == "pushd":
		// A computed folder is nearly always the script's way of finding the root.
		if dir, ok := resolve(at.dir, strings.Join(operands, " ")); ok {
			at.dir = dir
			r.enter(dir)
		}
	case slices.Contains(shells, program):
		r.shellCall(operands, *at)
	case program == "make" || program == "gmake" || program == "just":
		r.recipes(program, operands, at.dir)
	case slices.Contains(packageManagers, program):
		r.packageManager(program, operands, *at)
	case runnerName.MatchString(program):
		r.runner(operands, *at)
	case interpreter.MatchString(program):
		r.interpreter(operands, *at)
	case program == "go" && len(operands) > 0 && operands[0] == "run":
		r.interpreter(operands[1:], *at)
	case program == "diff" || program == "cmp":
		for _, operand := range operands {
			if expectedWord.MatchString(operand) {
				r.protect(at.dir, operand, support)
			}
		}
	case strings.Contains(args[0], "/"):
		r.run(args[0], false, *at)
	default:
		r.scriptRunner(program, operands, *at)
	}
}

func (r *reach) noteArguments(command []string, dir string) {
	args := command[1:]
	runsTests := runnerName.MatchString(path.Base(command[0])) || slices.ContainsFunc(args[:min(2, len(args))], func(arg string) bool {
		return runnerName.MatchString(arg) || arg == "test" || arg == "--test" || arg == "unittest"
	})
	selectors := optionValues(args, "-run", "-k", "-t", "--testNamePattern", "--test-name-pattern", "--grep")
	for i, arg := range args {
		isOption := strings.HasPrefix(arg, "-")
		if _, value, ok := strings.Cut(arg, "="); ok && isOption {
			arg = value
		}
		parts := strings.Split(arg, "::") // pytest's file::class::test
		if len(parts) > 1 {
			selectors = append(selectors, parts[len(parts)-1])
		}
		folder, _ := doublestar.SplitPattern(parts[0])
		if !strings.ContainsAny(parts[0], "*{") {
			folder = strings.TrimSuffix(parts[0], "...")
		}
		if searched, ok := resolve(dir, folder); ok && runsTests && !isOption && command[i] != "--cov" {
			r.searched[searched] = true
		}
		// The second form is a Python module, as unittest takes it.
		for _, name := range []string{folder, strings.ReplaceAll(arg, ".", "/") + ".py"} {
			if file, ok := resolve(dir, name); ok {
				r.named[file] = true
			}
		}
	}
	for _, target := range optionValues(args, "--test") { // cargo's name for tests/NAME.rs
		r.named[path.Join(dir, "tests", target+".rs")] = true
	}
	for _, selector := range selectors {
		for name := range strings.SplitSeq(selector, "|") {
			if name = strings.Trim(name, "^$()"); plainName.MatchString(name) {
				r.selectors = append(r.selectors, name)
			}
		}
	}
}

// protect gives a role to the file that arg names, if there is one.
func (r *reach) protect(dir, arg string, as role) {
	if file, ok := resolve(dir, arg); ok && r.head(file).exists {
		r.files[file] = as
	}
}

func (r *reach) shellCall(args []string, at site) {
	operands := skipOptions(args, "-o", "-eo", "-euo", "-euxo")
	if len(operands) == 0 {
		return
	}
	for _, option := range args[:len(args)-len(operands)] {
		switch short := strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--"); {
		case short && strings.Contains(option, "c"):
			r.shell(operands[0], at)
			return
		case short && strings.Contains(option, "n"): // only checks the syntax
			return
		}
	}
	r.run(operands[0], true, at)
}

func (r *reach) interpreter(args []string, at site) {
	if i := slices.Index(args, "-m"); i >= 0 && i+1 < len(args) {
		if runnerName.MatchString(args[i+1]) {
			r.runner(args[i+2:], at)
		} else {
			r.run(strings.ReplaceAll(args[i+1], ".", "/")+".py", false, at)
		}
		return
	}
	if slices.Contains(args, "--test") {
		r.runner(args, at)
	} else if operands := skipOptions(args, "-r", "--require", "--import", "--loader", "-W", "-X", "-c", "-e"); len(operands) > 0 {
		r.run(operands[0], false, at)
	}
}

func (r *reach) runner(args []string, at site) {
	for _, arg := range args {
		r.run(arg, false, site{at.dir, true})
	}
	for _, file := range optionValues(args, "-c", "--config", "--config-file", "--require", "--file") {
		r.protect(at.dir, file, settings)
	}
}

// run notes that a check executes a file, and decides whether that is a check script or the
// program under repair. A name such as check.py or ci/run makes it a check script. So does being
// a shell script whose exit status is the verdict.
func (r *reach) run(arg string, asShell bool, at site) {
	// "$root/scripts/check.sh" and the like.
	if _, rest, computed := strings.Cut(arg, unknown+"/"); computed {
		arg = rest
	}
	file, ok := resolve(at.dir, arg)
	if !ok {
		return
	}
	content := r.head(file)
	asShell = asShell || path.Ext(file) == ".sh" || shellShebang.MatchString(content.text)
	folder := path.Base(path.Dir(file))
	namedAsCheck := checkWord.MatchString(path.Base(file)) || slices.Contains([]string{"ci", ".ci", "checks"}, folder)
	if isCheck := namedAsCheck || asShell && !at.indirect; !content.exists || !isCheck {
		return
	}
	r.files[file] = test
	if asShell && r.once(at.dir+unknown+file) {
		r.shell(r.read(file).text, site{at.dir, true})
	}
}
