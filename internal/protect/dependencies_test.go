package protect

import "testing"

func TestSplitDependencies(t *testing.T) {
	const manifest = `{"dependencies": {"ms": "2.1.0"}}`
	base := commit{"package.json": manifest, "a.js": "require('ms')", "fixtures/package.json": manifest}
	for name, tt := range map[string]struct {
		changes      commit
		dependencies int
	}{
		"added":        {commit{"package.json": `{"dependencies": {"ms": "2.1.0", "qs": "6"}}`, "package-lock.json": "{}"}, 0},
		"removed":      {commit{"package.json": `{"dependencies": {}}`, "package-lock.json": "{}"}, 2},
		"upgraded":     {commit{"package.json": `{"dependencies": {"ms": "3.0.0"}}`}, 1},
		"in a fixture": {commit{"fixtures/package.json": "{}"}, 0},
	} {
		result := base.with(tt.changes).with(commit{"a.test.js": "new"})
		rules, err := NewRules([]string{"npm test"}, nil, nil, base)
		if err != nil {
			t.Fatal(err)
		}
		edits := rules.NewTests(differing(base, result), base, result)
		tests, dependencies := SplitDependencies(edits, base, result)
		if len(dependencies) != tt.dependencies || len(tests)+len(dependencies) != len(edits) || base.apply(tests, result)["a.test.js"] != "new" {
			t.Errorf("%s: tests %v, dependencies %v", name, tests, dependencies)
		}
	}
}
