package ecosystem

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"agentos/internal/domain"
)

type files map[string]string

func (f files) tree() Tree {
	return Tree{Paths: slices.Sorted(maps.Keys(f)), Read: func(path string) ([]byte, error) { return []byte(f[path]), nil }}
}

func detect(t *testing.T, f files) Plan {
	t.Helper()
	plan, err := Detect(f.tree(), "/workspace/shop")
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

const withDependency = `{"dependencies": {"ms": "2"}}`

func TestDetect(t *testing.T) {
	tests := []struct {
		name    string
		files   files
		names   string
		has     []string
		without string
	}{
		{"go", files{"go.mod": "", "testdata/x/go.mod": "", "examples/y/go.mod": "", "tools/gen.py": ""}, "go", []string{"go mod download"}, "cd "},
		{"go with the race detector", files{"a/go.mod": "", "a/Makefile": "test:\n\tgo test -race ./..."}, "go", []string{"go test -race -exec=true"}, "\ngo "},
		{"go without it", files{"go.mod": "", "Makefile": "data-race:"}, "go", nil, "-race"},
		{"go vendored", files{"go.mod": "", "vendor/modules.txt": "", "vendor/a/go.mod": ""}, "go", []string{"-exec=true"}, "download"},
		{"go workspace", files{"go.work": "", "a/go.mod": "", "b/go.mod": ""}, "go", []string{"cd ./a", "cd ./b"}, "\ngo "},
		{"npm", files{"package.json": "{}", "package-lock.json": ""}, "node (npm)", []string{"npm ci || npm install --no-save"}, "global --"},
		{"npm unlocked", files{"package.json": "{broken"}, "node (npm)", []string{"npm install --no-save"}, "npm ci"},
		{"npm workspace", files{"package.json": `{"workspaces": ["./p/*/"]}`, "p/a/package.json": withDependency, "p/a/package-lock.json": ""}, "node (npm)", nil, "cd "},
		{"npm subfolder", files{"package.json": "{}", "web/package.json": withDependency, "lib/package.json": `{"type": "module"}`}, "node (npm)", []string{"cd ./web"}, "cd ./lib"},
		{"pnpm pinned", files{"package.json": "\ufeff{\r\n\"packageManager\": \"pnpm@9.1.0+sha512.ab\"}", "package-lock.json": ""}, "node (pnpm)", []string{"pnpm@9.1.0\n", "--no-lockfile"}, "npm ci"},
		{"pnpm by lockfile", files{"package.json": "{}", "pnpm-lock.yaml": "lockfileVersion: '6.0'"}, "node (pnpm)", []string{"pnpm@8"}, "--no-lockfile"},
		{"pnpm workspace", files{"package.json": "{}", "pnpm-workspace.yaml": "packages: ['p/*', '!p/b']", "p/a/package.json": withDependency, "p/b/package.json": "{}", "p/b/pnpm-lock.yaml": ""}, "node (pnpm)", []string{"pnpm@10", "cd ./p/b", "--ignore-workspace"}, "p/a"},
		{"pin that is no version", files{"package.json": `{"packageManager": "yarn@https://example.com/y.js"}`}, "node (npm)", nil, "example.com"},
		{"yarn classic", files{"package.json": "{}", "yarn.lock": "# yarn lockfile v1"}, "node (yarn)", []string{"yarn@1", "--pure-lockfile"}, "cli-dist"},
		{"yarn berry", files{"package.json": "{}", "yarn.lock": "__metadata:\r\n  version: 6\r\n"}, "node (yarn)", []string{"cli-dist@3", "httpsProxy"}, "--pure-lockfile"},
		{"bun", files{"package.json": `{"devDependencies": {"cypress": "13"}}`, "bun.lock": ""}, "node (bun)", []string{"bun install", "CYPRESS_INSTALL_BINARY=0"}, "PUPPETEER"},
		{"loose python", files{"test_a.py": ""}, "python (pip)", []string{"pip install pytest"}, "-e "},
		{"requirements", files{"requirements/base.txt": "", "requirements/prod.txt": "", "tests/requirements.txt": ""}, "python (pip)", []string{"-r requirements/base.txt", "-r tests/requirements.txt"}, "prod"},
		{"pyproject", files{"pyproject.toml": "[build-system]\n[project]\nrequires-python = '>=3.12'\n[dependency-groups]\ntest = []\ndocs = []"}, "python (pip)", []string{"pip install -e", "--group test", "(3, 12)"}, "docs"},
		{"settings only", files{"go.mod": "", "pyproject.toml": "[tool.codespell]"}, "go", nil, "pip"},
		{"uv workspace", files{"pyproject.toml": "[project.optional-dependencies]\ndev = []\n[tool.uv.workspace]\nmembers = ['a']", "uv.lock": "", "a/pyproject.toml": "[project]\nname = 'a'"}, "python (uv)", []string{"--all-packages --extra dev"}, "cd ./a"},
		{"poetry", files{"pyproject.toml": "[tool.poetry.group.test]\noptional = true"}, "python (poetry)", []string{"--with test", "rm -f poetry.lock"}, "pip install -e"},
		{"pipenv", files{"Pipfile": "", "Pipfile.lock": ""}, "python (pipenv)", []string{"pipenv sync --dev"}, "rm -f"},
		{"cargo workspace", files{"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": "", "fuzz/Cargo.toml": "[workspace]"}, "rust", []string{"cargo fetch"}, "cd "},
		{"several", files{"go.mod": "", "my web/package.json": "{}", "backend/setup.py": "", "core/Cargo.toml": "", "docs/requirements.txt": ""}, "go, node (npm), rust, python (pip)", []string{"cd './my web'", "cd ./backend", "cd ./core"}, "docs"},
		{"unknown", files{"README.md": "", "tests/input/package.json": "{}"}, "", nil, "set -e"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			plan := detect(t, tt.files)
			text := plan.Prelude + plan.Setup
			missing := slices.ContainsFunc(tt.has, func(want string) bool { return !strings.Contains(text, want) })
			if names := strings.Join(plan.Names, ", "); names != tt.names || missing || strings.Contains(text, tt.without) {
				t.Errorf("got %q, want %q with %q and without %q in:\n%s", names, tt.names, tt.has, tt.without, text)
			}
		})
	}
}

func TestOnlyCompilerCachesAreSourceSafe(t *testing.T) {
	if plan := detect(t, files{"go.mod": "", "Cargo.toml": ""}); !plan.SourceSafe {
		t.Error("Go with Rust is not source safe")
	}
	if plan := detect(t, files{"go.mod": "", "web/package.json": ""}); plan.SourceSafe || !slices.Equal(plan.SafeExtensions, []string{".go"}) {
		t.Errorf("Go with Node: safe %t, extensions %v", plan.SourceSafe, plan.SafeExtensions)
	}
}

func TestSetupFailsOnADownloadButNotOnACompile(t *testing.T) {
	setup := detect(t, files{"api/go.mod": "", "Cargo.toml": ""}).Setup
	for failing, wantSuccess := range map[string]bool{"mod": false, "fetch": false, "test": true, "build": true} {
		dir := t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, "api"), 0o700); err != nil {
			t.Fatal(err)
		}
		command := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf(`go() { [ "$1" != %s ]; }; cargo() { go "$1"; }; %s`, failing, setup))
		command.Dir = dir
		if err := command.Run(); (err == nil) != wantSuccess {
			t.Errorf("when %q fails, setup gives %v", failing, err)
		}
	}
}

func TestDetectRefuses(t *testing.T) {
	_, err := Detect(Tree{}, "relative")
	if _, ok := errors.AsType[*domain.Problem](err); !ok {
		t.Errorf("a relative checkout gave %v", err)
	}
	unreadable := Tree{Paths: []string{"package.json"}, Read: func(string) ([]byte, error) { return nil, os.ErrPermission }}
	if _, err := Detect(unreadable, "/workspace/shop"); !errors.Is(err, os.ErrPermission) {
		t.Errorf("an unreadable manifest gave %v", err)
	}
}

func TestRepositoryTextNeverBecomesShell(t *testing.T) {
	awkward := rapid.SampledFrom([]string{".", "a b", "$(oops)", "`oops`", "x;oops", "it's", "-oops", "a\noops"})
	manifest := rapid.SampledFrom(append([]string{"requirements-$(oops).txt"}, manifestNames...))
	content := rapid.SampledFrom([]string{"", "[", `{"packageManager": "pnpm@1;oops"}`, "3.1;oops", "[project]\nrequires-python = '>=3.9$(oops)'"})
	rapid.Check(t, func(t *rapid.T) {
		f := files{}
		for range rapid.IntRange(1, 12).Draw(t, "files") {
			f[filepath.Join(awkward.Draw(t, "folder"), manifest.Draw(t, "name"))] = content.Draw(t, "content")
		}
		plan, err := Detect(f.tree(), "/workspace/shop")
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(plan.Prelude+plan.Setup), "")
		if err != nil {
			t.Fatalf("%v in:\n%s", err, plan.Setup)
		}
		for node := range syntax.Preorder(parsed) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "oops" {
				t.Fatalf("a name became a command in:\n%s", plan.Setup)
			}
		}
	})
}

func TestIsManifest(t *testing.T) {
	for want, paths := range map[bool]string{
		true:  "go.sum web/package.json .nvmrc dev-requirements.txt requirements/test.txt .cargo/config.toml vendor/modules.txt patches/a.patch",
		false: "main.go notes.txt config.toml requirements/model.py package.json.bak",
	} {
		for path := range strings.FieldsSeq(paths) {
			if IsManifest(path) != want {
				t.Errorf("IsManifest(%q) = %t", path, !want)
			}
		}
	}
}

func BenchmarkDetectLargeTree(b *testing.B) {
	f := files{"go.mod": "", "package.json": "{}", "setup.py": ""}
	for i := range 100_000 {
		f[fmt.Sprintf("p%d/d%d/f%d.go", i%200, i%1000, i)] = ""
		f[fmt.Sprintf("p%d/%s", i%200, []string{"go.mod", "pyproject.toml"}[i%2])] = ""
	}
	tree := f.tree()
	for b.Loop() {
		if _, err := Detect(tree, "/workspace/shop"); err != nil {
			b.Fatal(err)
		}
	}
}
