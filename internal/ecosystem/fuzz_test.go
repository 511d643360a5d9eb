package ecosystem

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func FuzzAManifestAddsNoCommandAndNoHost(f *testing.F) {
	f.Add("web", `{"packageManager":"pnpm@9.1.0;planted","workspaces":{"packages":["a/*","!a/["]}}`)
	f.Add("$(planted)", "[project]\nrequires-python = '>=3.9,<3.99;planted'\n[tool.poetry.group.dev]")
	f.Add("a'; planted; '", "packages: [a]\nlockfileVersion: '5.4'")
	registries := strings.Fields("proxy.golang.org sum.golang.org storage.googleapis.com registry.npmjs.org nodejs.org registry.yarnpkg.com " +
		"pypi.org files.pythonhosted.org index.crates.io static.crates.io crates.io")
	f.Fuzz(func(t *testing.T, folder, content string) {
		tree := files{}
		for name := range strings.FieldsSeq("package.json pnpm-workspace.yaml pyproject.toml setup.cfg .python-version Cargo.toml go.mod") {
			tree[name], tree[strings.ReplaceAll(folder, "/", "_")+"/"+name] = content, content
		}
		plan := detect(t, tree)
		script, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(plan.Prelude+plan.Setup), "")
		if err != nil {
			t.Fatalf("%v in:\n%s", err, plan.Prelude+plan.Setup)
		}
		for node := range syntax.Preorder(script) {
			if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 0 && strings.Contains(call.Args[0].Lit(), "planted") {
				t.Errorf("the repository's text runs in:\n%s", plan.Setup)
			}
		}
		if slices.ContainsFunc(plan.Hosts, func(host string) bool { return !slices.Contains(registries, host) }) {
			t.Errorf("it reaches %q", plan.Hosts)
		}
	})
}
