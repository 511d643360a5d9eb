package protect

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// graftRust protects the #[cfg(test)] modules and #[test] functions inside a source file.
// One that both files have is replaced where it stands; the others go to the end of their module.
func graftRust(donor, target string) (string, bool) {
	if !strings.Contains(donor, "test") && !strings.Contains(target, "test") {
		return target, true
	}
	from, to := scanRust(donor), scanRust(target)
	type splice struct {
		start, end int
		text       string
	}
	var splices []splice
	wanted := slices.Clone(from.tests)
	for n, item := range to.tests {
		i := slices.IndexFunc(wanted, func(w rustItem) bool { return w.parent == item.parent && w.name == item.name })
		if i < 0 {
			floor := 0
			if n > 0 {
				floor = to.tests[n-1].end
			}
			splices = append(splices, splice{floor + withDocComments(target[floor:], item.start-floor), item.end, ""})
			continue
		}
		if text := donor[wanted[i].start:wanted[i].end]; !sameTokens(text, target[item.start:item.end]) {
			splices = append(splices, splice{item.start, item.end, text})
		}
		wanted = slices.Delete(wanted, i, i+1)
	}
	for _, item := range wanted {
		if end, ok := to.moduleEnds[item.parent]; ok { // else its module went, and the code under test with it
			splices = append(splices, splice{end, end, "\n" + donor[item.start:item.end] + "\n"})
		}
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var text strings.Builder
	at := 0
	for _, s := range splices {
		text.WriteString(target[at:max(at, s.start)] + s.text)
		at = max(at, s.end)
	}
	return text.String() + target[at:], true
}

// withDocComments moves an item's start up over its /// lines, which would not compile without it.
func withDocComments(source string, start int) int {
	for {
		above := strings.TrimRight(source[:start], " \t\r\n")
		lineStart := strings.LastIndexByte(above, '\n') + 1
		if !strings.HasPrefix(strings.TrimSpace(above[lineStart:]), "///") {
			return start
		}
		start = lineStart
	}
}

func sameTokens(a, b string) bool {
	return a == b || slices.EqualFunc(rustTokens(a), rustTokens(b), func(x, y token) bool { return x.text == y.text })
}

// newRustTests returns the edits that put the result's inline tests into the base's source files.
// A new file contributes its tests alone, and is declared where the result declares it.
func (c *comparison) newRustTests() []Edit {
	texts := map[string]string{}
	var added []string
	gained := false
	for _, file := range c.changed {
		if path.Ext(file) != ".rs" || c.roleOf(file) != code || inFolder(file, "vendor") {
			continue
		}
		before, after := read(c.base, file), read(c.result, file)
		if text, _ := c.grafterFor(file)(after.text, before.text); after.exists && text != before.text {
			texts[file] = text
			gained = gained || gainsTest(before.text, after.text)
			if !before.exists {
				added = append(added, file)
			}
		}
	}
	if !gained {
		return nil
	}
	for _, file := range added {
		c.declareModule(file, texts)
	}
	var edits []Edit
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		edits = append(edits, Edit{Path: file, Content: []byte(texts[file])})
	}
	return edits
}

// gainsTest reports whether after has a test item that before does not have in that form.
func gainsTest(before, after string) bool {
	old := scanRust(before).tests
	return slices.ContainsFunc(scanRust(after).tests, func(item rustItem) bool {
		return !slices.ContainsFunc(old, func(o rustItem) bool {
			return o.name == item.name && sameTokens(before[o.start:o.end], after[item.start:item.end])
		})
	})
}

func (c *comparison) declareModule(file string, texts map[string]string) {
	module := strings.TrimSuffix(strings.TrimSuffix(file, ".rs"), "/mod")
	folder, name := path.Dir(module), path.Base(module)
	declaration := regexp.MustCompile(`\bmod\s+` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `\s*;`)
	for _, parent := range []string{path.Join(folder, "lib.rs"), path.Join(folder, "main.rs"), path.Join(folder, "mod.rs"), folder + ".rs"} {
		if parent == file || !declaration.MatchString(read(c.result, parent).text) {
			continue
		}
		before := read(c.base, parent)
		if text := cmp.Or(texts[parent], before.text); !declaration.MatchString(text) {
			texts[parent] = text + "\nmod " + name + ";\n"
			if !before.exists {
				c.declareModule(parent, texts)
			}
		}
		return
	}
}
