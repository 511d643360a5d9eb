// Package protect tells the tests in a change from its code, so that checks can run on the
// result's code under the base's tests, and on the base's code under the result's tests.
package protect

import (
	"path"
	"slices"
	"strings"

	"agentos/internal/ecosystem"
)

// Files is one commit's files. Read reports false for anything but a file that exists.
type Files interface {
	Read(path string) ([]byte, bool)
}

// Lister is Files that can list themselves. Given a base that can, Guard leaves the first tests of
// a repository, or of a folder that a check names, in place: without them the check could not pass.
type Lister interface {
	Paths() []string
}

// Edit changes one file of a commit.
type Edit struct {
	Path    string
	Content []byte
	Delete  bool
	// Whole takes the other commit's entry, mode included. Content is unused.
	Whole bool
}

// Rules decide which files, and which parts of files, are protected for one goal.
type Rules struct {
	checks  []string
	extra   globs
	allowed globs
	onBase  *reach
}

// NewRules returns the rules for a goal's checks, which are shell lines. extra protects more
// paths and allowed exempts paths; both are globs as in .gitignore. A bad glob or check
// is a *domain.Problem.
func NewRules(checks, extra, allowed []string, base Files) (*Rules, error) {
	for _, check := range checks {
		if _, err := parseCheck(check); err != nil {
			return nil, err
		}
	}
	for _, glob := range slices.Concat(extra, allowed) {
		if err := ValidateGlob(glob); err != nil {
			return nil, err
		}
	}
	return &Rules{checks: checks, extra: extra, allowed: allowed, onBase: follow(checks, base)}, nil
}

// Allowed reports whether the operator accepted changes to a path in advance.
func (r *Rules) Allowed(path string) bool { return r.allowed.match(path) }

// Guard returns the edits that turn the result into its code under the base's tests, given the
// paths that differ between the two. It is empty when nothing protected changed.
func (r *Rules) Guard(changed []string, base, result Files) []Edit {
	c := r.compare(changed, base, result)
	stay := c.staying()
	var edits []Edit
	for _, file := range c.changed {
		if r.Allowed(file) || stay[file] {
			continue
		}
		before, after := read(base, file), read(result, file)
		if c.roleOf(file) != code {
			edits = append(edits, take(file, before))
		} else if graft := c.grafterFor(file); graft != nil {
			if edit, needed := graftEdit(file, graft, before, after); needed {
				edits = append(edits, edit)
			}
		}
	}
	return edits
}

// AwaitedTests reports whether the result brings a test that the checks ask for and the base lacks.
func (r *Rules) AwaitedTests(changed []string, base, result Files) bool {
	c := r.compare(changed, base, result)
	for file, stays := range c.staying() {
		if stays && c.roleOf(file) == test && !read(base, file).exists {
			return true
		}
	}
	return false
}

// NewTests returns the edits that turn the base into its code under the result's tests. They bring
// the result's manifests along, so that a missing dependency is not mistaken for a failing test;
// see SplitDependencies for one that the result removes.
// It is empty when no test was added or changed.
func (r *Rules) NewTests(changed []string, base, result Files) []Edit {
	c := r.compare(changed, base, result)
	edits := c.newRustTests()
	anyTest := len(edits) > 0
	for _, file := range c.changed {
		role, after := c.roleOf(file), read(result, file)
		if role != code || ecosystem.IsManifest(file) || inFolder(file, "vendor") {
			edits = append(edits, take(file, after))
			anyTest = anyTest || after.exists && (role == test || role == support)
		}
	}
	if !anyTest {
		return nil
	}
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(edits, func(a, b Edit) bool { return a.Path == b.Path })
}

// comparison is one result beside its base.
type comparison struct {
	*Rules
	changed      []string // sorted
	base, result Files
	// onBoth also follows the checks into the scripts that only the result has.
	onBoth *reach
}

func (r *Rules) compare(changed []string, base, result Files) *comparison {
	return &comparison{
		Rules: r, changed: slices.Compact(slices.Sorted(slices.Values(changed))),
		base: base, result: result, onBoth: follow(r.checks, base, result),
	}
}

func (c *comparison) roleOf(file string) role {
	byName := defaultRole(file)
	switch {
	case byName == code && shadowsRunner(file, c.onBase.workDirs) && !read(c.base, file).exists:
		return hook
	case byName != code:
		return byName
	case c.extra.match(file):
		return test
	case c.onBase.files[file] != code:
		return c.onBase.files[file]
	}
	return c.onBoth.files[file]
}

func (c *comparison) grafterFor(file string) grafter {
	switch name := path.Base(file); {
	case name == "package.json":
		return c.packageGrafter(path.Dir(file)).bounded(maxSettings)
	case path.Ext(name) == ".rs":
		return grafter(graftRust).bounded(maxRust)
	case strings.HasPrefix(name, "vite.config."):
		return graftViteConfig
	default:
		return settingsGrafters[name]
	}
}

// version is a file as one commit has it.
type version struct {
	text   string // without a byte order mark
	exists bool
}

func read(files Files, file string) version {
	content, exists := files.Read(file)
	return version{strings.TrimPrefix(string(content), "\ufeff"), exists}
}

func take(file string, other version) Edit {
	return Edit{Path: file, Whole: other.exists, Delete: !other.exists}
}

// A grafter returns target with the protected parts of donor in place of its own, and target itself when
// those are the same. Either may be empty. It reports false when it cannot tell target's parts apart.
type grafter func(donor, target string) (string, bool)

func graftEdit(file string, graft grafter, before, after version) (Edit, bool) {
	if !after.exists && path.Ext(file) == ".rs" {
		return Edit{}, false // its tests went with the code that they tested
	}
	text, ok := graft(before.text, after.text)
	switch {
	case ok && text == after.text:
		return Edit{}, false
	case !ok, !after.exists, before.exists && text == before.text:
		return take(file, before), true
	}
	return Edit{Path: file, Content: []byte(text)}, true
}
