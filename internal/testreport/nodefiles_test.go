package testreport

import "testing"

func TestANodeFileWithoutTestsIsNoTest(t *testing.T) {
	const file = "/workspace/shop/test/a.test.js"
	outputs := []string{
		"TAP version 13\n# Subtest: " + file + "\nok 1 - " + file + "\n1..1\n",
		"✔ " + file + " (31.5ms)\nℹ tests 1\nℹ pass 1\nℹ fail 0\n",
	}
	for source, want := range map[string]int{
		"":                  0,
		"process.exit(0)\n": 0,
		"import test from 'node:test'\nimport assert from 'node:assert'\n": 0,
		"require('assert').equal(1, 1)\n":                                  1,
		"if (total() !== 3) process.exit(1)\n":                             1,
	} {
		for _, output := range outputs {
			parser := NewParser()
			parser.ReadFile = func(path string) ([]byte, bool) { return []byte(source), path == file }
			_, _ = parser.Write([]byte(output))
			if r := parser.Report(); r.Passed != want || len(r.Tests) != want || r.Empty() != (want == 0) {
				t.Errorf("%q gave %+v", source, r)
			}
		}
	}
}

func TestATestThatIsOnlyNamedLikeAFileCounts(t *testing.T) {
	parser := NewParser()
	parser.ReadFile = func(path string) ([]byte, bool) { return nil, path == "index.js" }
	_, _ = parser.Write([]byte("TAP version 13\nok 1 - index.js\nok 2 - latest.js\n1..2\n"))
	if r := parser.Report(); r.Passed != 2 {
		t.Errorf("got %+v", r)
	}
}
