package protect

import (
	"errors"
	"strings"
	"testing"

	"agentos/internal/domain"
)

func TestPrograms(t *testing.T) {
	for check, want := range map[string]string{
		"go vet ./... && go test ./... | tee log":          "go tee",
		"cd web; CI=1 'npm' test; ! /usr/bin/grep x y":     "npm /usr/bin/grep",
		"timeout 60 env A=1 pytest":                        "timeout env pytest",
		"npx jest && uv run pytest":                        "npx uv",
		"./check.sh && $CC a.c && ~/bin/x && /tmp/built":   "",
		"f() { ruff; }; f; test -f out; echo ok":           "",
		"command -v ruff && ruff check":                    "",
		"gotestsum || go test":                             "",
		"if [ -f x ]; then mypy; fi; make":                 "make",
		"PATH=bin:$PATH tool; make":                        "make",
		"make; export PATH=bin:$PATH; tool":                "make",
		". venv/bin/activate && pytest":                    "",
		"pip install ruff && ruff check":                   "pip",
		"command -v ruff >/dev/null || exit 0; ruff check": "",
	} {
		got, err := Programs(check)
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %q", check, got, err, want)
		}
	}
	_, err := Programs("echo 'unclosed")
	if problem, ok := errors.AsType[*domain.Problem](err); !ok || problem.Next == "" {
		t.Errorf("got %v", err)
	}
}
