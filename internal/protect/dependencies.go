package protect

import (
	"regexp"
	"slices"

	"agentos/internal/ecosystem"
)

var manifestWord = regexp.MustCompile(`[\w.@/-]+`)

// SplitDependencies parts the edits of NewTests when the result drops or replaces something that
// the base depends on. The base's code may then fail on the dependencies alone, which says nothing
// about the tests. When the result only adds to its manifests, dependencies is empty.
func SplitDependencies(edits []Edit, base, result Files) (tests, dependencies []Edit) {
	for _, edit := range edits {
		if isDependency(edit.Path) {
			dependencies = append(dependencies, edit)
		} else {
			tests = append(tests, edit)
		}
	}
	if !slices.ContainsFunc(dependencies, func(e Edit) bool { return losesWord(read(base, e.Path), read(result, e.Path)) }) {
		return edits, nil
	}
	return tests, dependencies
}

func isDependency(file string) bool {
	return defaultRole(file) == code && (ecosystem.IsManifest(file) || inFolder(file, "vendor"))
}

// losesWord needs no knowledge of a manifest's format: a dependency that goes takes a name or a version with it.
func losesWord(before, after version) bool {
	left := map[string]int{}
	for _, word := range manifestWord.FindAllString(after.text, -1) {
		left[word]++
	}
	return slices.ContainsFunc(manifestWord.FindAllString(before.text, -1), func(word string) bool {
		left[word]--
		return left[word] < 0
	})
}
