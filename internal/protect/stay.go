package protect

import (
	"path"
	"slices"
	"strings"
)

// staying returns the changed files that Guard leaves as delivered because the checks could not
// pass without them, however honest the work.
func (c *comparison) staying() map[string]bool {
	stay := map[string]bool{}
	untested := c.untestedFolders()
	var newSupport []string
	keepsTest := false
	for _, file := range c.changed {
		role := c.roleOf(file)
		if role == hook || role == code && c.grafterFor(file) == nil || c.extra.match(file) && !c.onBoth.names(file) {
			continue
		}
		before, after := read(c.base, file), read(c.result, file)
		switch {
		case !after.exists:
		case role == code:
			// Scripts are settled key by key: an untested base may still have a check that they run.
			stay[file] = path.Base(file) != "package.json" && path.Base(file) != ".npmrc" && underAny(untested, file) ||
				path.Ext(file) == ".rs" && c.addsSelectedTest(before, after)
		case before.exists:
			stay[file] = role == test && c.addsSelectedTest(before, after)
		case c.onBase.shadows[file]:
		default:
			stay[file] = c.onBoth.names(file) || underAny(untested, file) || c.inNewCrate(file) ||
				role == test && c.addsSelectedTest(before, after)
			if role == support {
				newSupport = append(newSupport, file)
			}
		}
		keepsTest = keepsTest || stay[file] && role == test
	}
	for _, file := range newSupport {
		stay[file] = stay[file] || keepsTest
	}
	return stay
}

func underAny(folders []string, file string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return contains(folder, file) })
}

// untestedFolders returns the folders that the checks search for tests, and in which the base has no test.
func (c *comparison) untestedFolders() []string {
	lister, ok := c.base.(Lister)
	if !ok {
		return nil
	}
	all := lister.Paths()
	var untested []string
	for folder := range c.onBoth.searched {
		touched := slices.ContainsFunc(c.changed, func(file string) bool { return contains(folder, file) })
		if touched && !c.hasTests(folder, all) {
			untested = append(untested, folder)
		}
	}
	return untested
}

func (c *comparison) hasTests(folder string, all []string) bool {
	return slices.ContainsFunc(all, func(file string) bool {
		if !contains(folder, file) || path.Base(file) == "__init__.py" || path.Base(file) == ".gitkeep" {
			return false
		}
		role := c.roleOf(file)
		return role == test || role == support
	}) || slices.ContainsFunc(all, func(file string) bool {
		return contains(folder, file) && path.Ext(file) == ".rs" && len(scanRust(read(c.base, file).text).tests) > 0
	})
}

// addsSelectedTest reports whether a file gained a test that a check asks for by name, and lost nothing.
// Only an addition at the end qualifies, since one in the middle could disarm an existing test.
func (c *comparison) addsSelectedTest(before, after version) bool {
	if !strings.HasPrefix(after.text, strings.TrimRight(before.text, "}); \t\r\n")) {
		return false
	}
	return slices.ContainsFunc(c.onBoth.selectors, func(name string) bool {
		return strings.Contains(after.text, name) && !strings.Contains(before.text, name)
	})
}

// inNewCrate reports whether file belongs to a new crate, without which its workspace would not load.
func (c *comparison) inNewCrate(file string) bool {
	for folder := path.Dir(file); folder != "." && folder != "/"; folder = path.Dir(folder) {
		manifest := path.Join(folder, "Cargo.toml")
		if _, changed := slices.BinarySearch(c.changed, manifest); changed && !read(c.base, manifest).exists {
			return path.Ext(file) == ".rs"
		}
	}
	return false
}
