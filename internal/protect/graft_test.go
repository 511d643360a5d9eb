package protect

import (
	"strings"
	"testing"
)

func TestOnlyTheTestPartsOfAFileAreGuarded(t *testing.T) {
	const rustTests = "#[cfg(test)]\nmod tests {\n    #[test] fn a() { assert_eq!(f(), \"}\"); let _ = ('}', r#\"\"}\"#); /* } /* } */ } */ }\n}\n"
	tests := []struct {
		name, file, before, after string
		has                       []string // nil when nothing must change
		without                   string
	}{
		{"new dependency", "package.json", `{"scripts": {"test": "jest"}}`, "\ufeff{\r\n\"dependencies\": {\"a\": \"1\"}, \"scripts\": {\"test\": \"jest\", \"start\": \"x\"}}", nil, ""},
		{"first test script", "package.json", `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`, `{"scripts": {"test": "jest"}, "jest": {}}`, nil, ""},
		{"weakened script", "package.json", `{"scripts": {"test": "jest"}}`, `{"exports": {"z": "1", "a": "2"}, "scripts": {"test": "oops", "pretest": "oops"}, "jest": {"oops": 1}}`, []string{`"jest"`, "\"z\": \"1\",\n    \"a\""}, "oops"},
		{"called script", "package.json", `{"scripts": {"test": "npm run lint", "lint": "eslint"}}`, `{"scripts": {"test": "npm run lint", "lint": "oops", "prelint": "oops"}}`, []string{"eslint"}, "oops"},
		{"repeated key", "package.json", `{"scripts": {"test": "jest"}}`, `{"scripts": {"test": "jest"}, "scr\u0069pts": {"test": "oops"}}`, []string{"jest"}, "oops"},
		{"repaired JSON", "package.json", `{"scripts": {"test": "jest",},}`, `{"scripts": {"test": "jest"}}`, nil, ""},
		{"pyproject dependency", "pyproject.toml", "[tool.pytest.ini_options]\na = 1", "\ufeff# note\r\ntool.pytest.ini_options = {a = 1}\r\n[project]\r\ndependencies = ['six']", nil, ""},
		{"pyproject settings", "pyproject.toml", "[project]", "[project]\ndependencies = ['six']\n[tool.pytest.ini_options]\naddopts = 'oops'", []string{"six"}, "oops"},
		{"repaired TOML", "pyproject.toml", "[project]\nname = \n[tool.pytest]\na = 1", "[project]\nname = 'a'\n[tool.pytest]\na = 1", nil, ""},
		{"unreadable TOML", "pyproject.toml", "[project]", "[project]\n[tool.pytest]\noops", []string{"[project]"}, "oops"},
		{"setup.cfg dependency", "setup.cfg", "[tool:pytest]\na = 1\n", "[options]\r\nb = 2\r\n\r\n[tool:pytest]\r\n# note\r\na = 1", nil, ""},
		{"setup.cfg settings", "setup.cfg", "[tool:pytest]\na = 1", "[tool:pytest]\na = oops\n[options]\nb = 2", []string{"b = 2\n[tool:pytest]\na = 1"}, "oops"},
		{"npmrc", ".npmrc", "", "save-exact=true\n script-shell = oops", []string{"save-exact"}, "oops"},
		{"cargo dependency", "Cargo.toml", "[package]", "[package]\n[dev-dependencies]\na = '1'\n[[bin]]\nname = 'b'", nil, ""},
		{"cargo switches", "Cargo.toml", "[package]\n[[test]]\nname = 't'", "[package]\nautotests = false\n[lib]\ndoctest = false\n[[bin]]\nname = 'b'\ntest = false", []string{"[[test]]", "[[bin]]"}, "false"},
		{"vite plugin", "vite.config.ts", "{test: {a: {}}}", "{plugins: [x], test: {a: {}}}", nil, ""},
		{"vite tests", "vite.config.ts", "{test: {a: {}}}", "{plugins: [x], test: {oops: {}}}", []string{"{plugins: [x], test: {a: {}}}"}, "oops"},
		{"rust code", "src/lib.rs", "fn f<'a>() {}\n" + rustTests, "fn f<'a>(x: &'a u8) {}\n" + strings.ReplaceAll(rustTests, "\n", "\r\n") + "fn g() {}", nil, ""},
		{"rust tests changed", "src/lib.rs", "fn f() {}\n" + rustTests, "fn fixed() {}\n#[cfg(test)] mod tests { oops }\nfn g() {}", []string{"fn fixed() {}\n" + rustTests + "fn g() {}"}, "oops"},
		{"rust tests removed", "src/lib.rs", "mod m { " + rustTests + "}", "mod m { fn fixed() {} }", []string{"fn fixed() {} \n" + rustTests + "}"}, "oops"},
		{"rust tests added", "src/lib.rs", "", "#![no_std]\n/// oops\n#[cfg(all(unix, test))] mod oops;\n#[tokio::test] async fn oops() {}\n#[cfg(not(test))] mod real {}", []string{"#![no_std]", "mod real"}, "oops"},
		{"rust repaired", "src/lib.rs", "fn f() {\n" + rustTests, "fn f() {}\n" + rustTests, nil, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			base, changes := commit{tt.file: tt.before, "a.test.js": ""}, commit{tt.file: tt.after}
			edits := guard(t, "npm test", base, changes)
			got := changes.apply(edits, base)[tt.file]
			if (len(edits) > 0) != (tt.has != nil) || tt.has != nil && strings.Contains(got, tt.without) {
				t.Fatalf("edits %q give:\n%s", describe(edits), got)
			}
			for _, want := range tt.has {
				if !strings.Contains(got, want) {
					t.Errorf("no %q in:\n%s", want, got)
				}
			}
		})
	}
}

func TestNewRustTestsRunOnTheOldCode(t *testing.T) {
	base := commit{"src/lib.rs": "fn old() {}\n"}
	result := commit{
		"src/lib.rs":  "pub mod slug;\nfn fixed() {}\n#[cfg(test)] mod tests { fn a() {} }",
		"src/slug.rs": "fn fixed() {}\n#[cfg(test)] mod tests { fn b() {} }",
	}
	r := rules(t, "cargo test", base)
	got := base.apply(r.NewTests(differing(base, result), base, result), result)
	all := got["src/lib.rs"] + got["src/slug.rs"]
	for _, want := range []string{"fn old()", "fn a()", "fn b()", "mod slug;"} {
		if !strings.Contains(all, want) || strings.Contains(all, "fixed") {
			t.Fatalf("want %q and no new code in %q", want, got)
		}
	}
	if edits := r.NewTests(differing(result, base), result, base); len(edits) > 0 {
		t.Errorf("removing tests gave %q", describe(edits))
	}
}

func FuzzAnyContent(f *testing.F) {
	f.Add(`{"scripts": {"test": "make"}}`, `{"scripts": 1, "jest": [`)
	f.Add("[[bin]]\nname = 1\n[tool]\npytest = 1", "tool = 1\nbin = [1]\nlib = 2")
	f.Add("#[cfg(test)] mod a { r#\"", "} #[test] fn /* '\\")
	f.Add("include Makefile\na: a\n\tmake a; sh check.sh", "test: {")
	f.Fuzz(func(t *testing.T, before, after string) {
		base, result := commit{"a_test.go": ""}, commit{"a_test.go": ""}
		for name := range strings.FieldsSeq("package.json pyproject.toml Cargo.toml setup.cfg lib.rs vite.config.js Makefile check.sh") {
			base[name], result[name] = before, after
		}
		_, _ = Programs(after)
		r := rules(t, "make && npm test && sh check.sh", base)
		r.NewTests(base.Paths(), base, result)
		for _, edit := range r.Guard(differing(base, result), base, result) {
			if edit.Delete {
				t.Errorf("%s exists on the base but is deleted", edit.Path)
			}
		}
	})
}
