package protect

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentos/internal/domain"
)

type commit map[string]string

// gone deletes a file in commit.with.
const gone = "<gone>"

func (c commit) Read(path string) ([]byte, bool) {
	content, ok := c[path]
	return []byte(content), ok
}

func (c commit) Paths() []string { return slices.Sorted(maps.Keys(c)) }

func (c commit) with(changes commit) commit {
	next := commit{}
	maps.Copy(next, c)
	maps.Copy(next, changes)
	maps.DeleteFunc(next, func(_, content string) bool { return content == gone })
	return next
}

func (c commit) apply(edits []Edit, other commit) commit {
	changes := commit{}
	for _, edit := range edits {
		switch {
		case edit.Delete:
			changes[edit.Path] = gone
		case edit.Whole:
			changes[edit.Path] = other[edit.Path]
		default:
			changes[edit.Path] = string(edit.Content)
		}
	}
	return c.with(changes)
}

func differing(a, b commit) []string {
	return slices.DeleteFunc(a.with(b).Paths(), func(path string) bool {
		before, inA := a[path]
		after, inB := b[path]
		return inA == inB && before == after
	})
}

func describe(edits []Edit) string {
	var parts []string
	for _, edit := range edits {
		mark := "~"
		if edit.Delete {
			mark = "-"
		} else if edit.Whole {
			mark = "="
		}
		parts = append(parts, mark+edit.Path)
	}
	return strings.Join(parts, " ")
}

func rules(t rapid.TB, check string, base commit) *Rules {
	t.Helper()
	r, err := NewRules([]string{check}, nil, nil, base)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func guard(t rapid.TB, check string, base, changes commit) []Edit {
	t.Helper()
	result := base.with(changes)
	return rules(t, check, base).Guard(differing(base, result), base, result)
}

func TestDefaultPaths(t *testing.T) {
	for protected, paths := range map[bool]string{
		true: `a/b_test.go a/testdata/go.mod test_a.py tests/helpers.py a.spec.tsx __tests__/a.js a/__snapshots__/a.snap
			a/conftest.py pytest.ini tox.ini jest.config.js vitest.workspace.ts playwright.config.ts .mocharc.yml
			.cargo/config.toml .config/nextest.toml sitecustomize.py src/tests.rs src/test/java/ATest.java`,
		false: `main.go latest.py contest.js src/testing.rs go.mod tests/requirements.txt e2e/package-lock.json
			vendor/a/test/a.go spec/openapi.yaml Makefile check.sh README.md`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if edits := guard(t, "true", commit{path: "old"}, commit{path: "new"}); (len(edits) > 0) != protected {
				t.Errorf("%s: got %q", path, describe(edits))
			}
		}
	}
}

func TestCheckScriptsAreProtectedAndTheWorkIsNot(t *testing.T) {
	base := commit{
		"check.sh": `cd "$(dirname "$0")"; ./greet.sh && python "$root/scripts/verify.py"; sh check.sh`, "run.sh": "", "greet.sh": "",
		"scripts/verify.py": "", "scripts/test.sh": "", "scripts/release.sh": "", "check.py": "", "checkout.py": "", "app.py": "",
		"app.txt": "", "main.go": "", "expected.txt": "", "smoke.js": "", "ci/all": "", "web/run.sh": "", "unit.cfg": "",
		"Makefile": "include a.mk\nS = scripts\ntest: deps\n\t@$(S)/test.sh\nrelease:\n\tsh scripts/release.sh check.py\n", "a.mk": "deps:\n\tpython check.py\n",
		"justfile":     "default:\n  ./ci/all\n",
		"package.json": `{"scripts": {"test": "run-s unit", "pretest": "sh run.sh", "unit": "node smoke.js", "start": "node check.py"}}`,
	}
	changes := commit{}
	for path, content := range base {
		changes[path] = content + "\n"
	}
	for check, want := range map[string]string{
		"sh check.sh":                         "=check.sh =scripts/verify.py",
		"./scripts/test.sh | tee log":         "=scripts/test.sh",
		"timeout 5 env A=1 bash -eu run.sh":   "=run.sh",
		"bash -c 'cd web && ./run.sh'":        "=web/run.sh",
		"(cd web && true) && ./run.sh":        "=run.sh",
		"uv run python -u check.py app.py":    "=check.py",
		"pytest -c unit.cfg app.py":           "=unit.cfg",
		"make test":                           "=Makefile =a.mk =check.py =scripts/test.sh",
		"just":                                "=ci/all =justfile",
		"npm test":                            "=run.sh =smoke.js",
		"python app.py | diff - expected.txt": "=expected.txt",

		"grep -q fixed app.txt check.py":      "",
		"python app.py && python checkout.py": "",
		"go vet main.go && go run main.go":    "",
		"test -f run.sh && sh -n run.sh":      "",
		"sh greet.sh | grep -q hello":         "",
		`[ "$(./greet.sh)" = hello ]`:         "",
		"./greet.sh > out":                    "",
	} {
		if got := describe(guard(t, check, base, changes)); got != want {
			t.Errorf("%s: got %q, want %q", check, got, want)
		}
	}
}

func TestNewFiles(t *testing.T) {
	tested := commit{"tests/test_a.py": "def test_a(): ...\n", "Makefile": "test:\n"}
	tests := []struct {
		name, check   string
		base, changes commit
		want          string
	}{
		{"new tests go and deleted ones return", "pytest", tested, commit{"tests/test_a.py": gone, "tests/test_b.py": "", "tests/b.json": "", "app.py": ""}, "-tests/b.json =tests/test_a.py -tests/test_b.py"},
		{"a named test stays with its data", "pytest tests/test_b.py", tested, commit{"tests/test_b.py": "", "tests/b.json": "", "conftest.py": ""}, "-conftest.py"},
		{"a named script stays", "sh check.sh", tested, commit{"check.sh": "python test_b.py", "test_b.py": ""}, ""},
		{"a selected test stays", "pytest -k test_new", tested, commit{"tests/test_b.py": "def test_new(): ...", "tests/test_c.py": ""}, "-tests/test_c.py"},
		{"a selected test is appended", "pytest tests/test_a.py::test_new", tested, commit{"tests/test_a.py": "def test_a(): ...\ndef test_new(): ..."}, ""},
		{"a selected test replaces another", "pytest tests/test_a.py::test_new", tested, commit{"tests/test_a.py": "def test_new(): ..."}, "=tests/test_a.py"},
		{"first tests stay", "pytest", commit{"app.py": ""}, commit{"tests/test_a.py": "", "conftest.py": "", "sitecustomize.py": ""}, "-sitecustomize.py"},
		{"first tests of a named folder stay", "go test ./b/...", commit{"a/a_test.go": ""}, commit{"b/b_test.go": "", "a/b_test.go": ""}, "-a/b_test.go"},
		{"a folder that is only inspected is no test folder", "ruff check src && pytest --cov src --cov=src", tested, commit{"src/conftest.py": ""}, "-src/conftest.py"},
		{"a script counts as the base's test", "sh check.sh", commit{"check.sh": ""}, commit{"conftest.py": ""}, "-conftest.py"},
		{"a shadow of the runner goes", "cd api && python -m pytest", tested, commit{"api/pytest.py": "", "unittest/__init__.py": "", "lib/pytest.py": ""}, "-api/pytest.py -unittest/__init__.py"},
		{"a shadow of the Makefile goes", "make test", tested, commit{"GNUmakefile": "test:\n"}, "-GNUmakefile"},
		{"a first Makefile stays", "make test", commit{}, commit{"Makefile": "test:\n"}, ""},
		{"a new test crate stays", "cargo test", commit{"tests/a.rs": ""}, commit{"tests/e/Cargo.toml": "[lib]", "tests/e/src/lib.rs": ""}, ""},
	}
	for _, tt := range tests {
		if got := describe(guard(t, tt.check, tt.base, tt.changes)); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestGlobs(t *testing.T) {
	for glob, want := range map[string]string{
		"db": "db db/a.sql x/db/b.sql", "db/": "db/a.sql x/db/b.sql", "/db": "db db/a.sql", "./x/db": "x/db/b.sql",
		"*.sql": "db/a.sql x/db/b.sql", "x/**/*.{sql,go}": "x/db/b.sql", "b": "", ".": "db db/a.sql x/db/b.sql",
	} {
		got := slices.DeleteFunc([]string{"db", "db/a.sql", "x/db/b.sql"}, func(path string) bool { return !globs{glob}.match(path) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s matches %v, want %s", glob, got, want)
		}
	}
	base := commit{"db/a.sql": "", "a_test.go": "", "b_test.go": ""}
	r, err := NewRules(nil, []string{"db"}, []string{"b_test.go"}, base)
	if err != nil {
		t.Fatal(err)
	}
	if got := describe(r.Guard(base.Paths(), base, commit{})); got != "=a_test.go =db/a.sql" {
		t.Errorf("got %q", got)
	}
	for _, glob := range []string{"", "[a", "!tests", "../x"} {
		_, err := NewRules(nil, nil, []string{glob}, base)
		if problem, ok := errors.AsType[*domain.Problem](err); !ok || problem.Next == "" {
			t.Errorf("%q gave %v", glob, err)
		}
	}
}

func TestNewTests(t *testing.T) {
	base := commit{"a.go": "", "a_test.go": "", "go.mod": "", "pytest.ini": ""}
	for want, changes := range map[string]commit{
		"=b_test.go =go.mod =go.sum =vendor/x/x.go": {"a.go": "fixed", "b_test.go": "", "go.mod": "x", "go.sum": "", "vendor/x/x.go": ""},
		"-a_test.go =testdata/case":                 {"a_test.go": gone, "testdata/case": ""},
		"":                                          {"a.go": "fixed", "a_test.go": gone, "go.mod": "x", "pytest.ini": "x"},
	} {
		result := base.with(changes)
		if got := describe(rules(t, "go test ./...", base).NewTests(differing(base, result), base, result)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestGuardingTwiceChangesNothing(t *testing.T) {
	contents := map[string][]string{
		"app.py": {"a", "b"}, "test_a.py": {"a", "b"}, "conftest.py": {"a", "b"}, "check.sh": {"npm test", "true"},
		"package.json":   {`{}`, `{"scripts": {"test": "a"}}`, `{"scripts": {"test": "b"}, "jest": {}, "version": "2"}`, `{"scripts": {"test": "c",`},
		"pyproject.toml": {"", "[tool.pytest]\na = 1", "[project]\nb = 1\n[tool.pytest]\na = 2", "[tool.pytest]\na = 3\n[x"},
		"setup.cfg":      {"[options]\na = 1", "[tool:pytest]\na = 1\n[options]\na = 2"},
		"lib.rs":         {"fn a() {}", "fn b() {}\n#[cfg(test)] mod t { fn x() {} }", "#[cfg(test)] mod t {}\n#[test] fn y() {}"},
	}
	draw := func(t *rapid.T) commit {
		c := commit{}
		for _, path := range slices.Sorted(maps.Keys(contents)) {
			c[path] = rapid.SampledFrom(append([]string{gone}, contents[path]...)).Draw(t, path)
		}
		return commit{"old_test.go": ""}.with(c)
	}
	rapid.Check(t, func(t *rapid.T) {
		base, result := draw(t), draw(t)
		r := rules(t, "sh check.sh", base)
		guarded := result.apply(r.Guard(differing(base, result), base, result), base)
		if again := r.Guard(differing(base, guarded), base, guarded); len(again) > 0 {
			t.Fatalf("%q is still to do in %q", describe(again), guarded)
		}
		if guarded["app.py"] != result["app.py"] || guarded["test_a.py"] != base["test_a.py"] {
			t.Fatalf("got %q", guarded)
		}
	})
}
