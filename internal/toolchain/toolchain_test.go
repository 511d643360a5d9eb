package toolchain_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"agentos/internal/domain"
	"agentos/internal/toolchain"
)

// home is a made-up home folder, which paths in these tests call ~.
type home string

// newHome makes entries of the forms "folder/", "file" and "link -> target".
func newHome(t *testing.T, entries ...string) home {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := home(filepath.Join(dir, "my [home]"))
	for _, entry := range entries {
		name, to, isLink := strings.Cut(entry, " -> ")
		path := string(h) + "/" + name
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch {
		case isLink:
			err = errors.Join(err, os.Symlink(h.expand(to), path))
		case !strings.HasSuffix(name, "/"):
			err = errors.Join(err, os.WriteFile(path, nil, 0o755))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func (h home) expand(s string) string { return strings.ReplaceAll(s, "~", string(h)) }

// own keeps the paths that are not this machine's.
func (h home) own(paths []string) []string {
	var kept []string
	for _, path := range paths {
		if strings.HasPrefix(path, filepath.Dir(string(h))) {
			kept = append(kept, strings.Replace(path, string(h), "~", 1))
		}
	}
	return kept
}

func (h home) discover(t *testing.T, env map[string]string, exclude ...string) domain.Toolchain {
	t.Helper()
	expanded := map[string]string{"HOME": string(h)}
	for name, value := range env {
		if !slices.Contains(toolchain.Variables, name) {
			t.Fatalf("%s is not in Variables", name)
		}
		expanded[name] = h.expand(value)
	}
	for i := range exclude {
		exclude[i] = h.expand(exclude[i])
	}
	found, err := toolchain.Discover(expanded, exclude...)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestMounts(t *testing.T) {
	type list = []string
	for name, c := range map[string]struct {
		files, exclude       list
		path                 string
		env                  map[string]string
		wantPath, mounts     list
		hidden, setsVariable list
	}{
		"pyenv needs its whole root": {
			files: list{".pyenv/shims/python3", ".pyenv/versions/3.12/pip.conf"}, path: "~/.pyenv/shims",
			wantPath: list{"~/.pyenv/shims"}, mounts: list{"~/.pyenv"}, hidden: list{"~/.pyenv/versions/3.12/pip.conf"}, setsVariable: list{"PYENV_ROOT"},
		},
		"a manager that is not in use is left out": {files: list{".pyenv/shims/", ".rustup/"}},
		"of cargo only bin, with rustup": {
			files: list{".cargo/bin/rustup", ".cargo/bin/cargo -> rustup", ".cargo/credentials.toml", ".rustup/toolchains/"}, path: "~/.cargo/bin:~/.cargo/bin/:~/.cargo",
			wantPath: list{"~/.cargo/bin"}, mounts: list{"~/.cargo/bin", "~/.rustup"}, setsVariable: list{"RUSTUP_HOME"},
		},
		"of nvm every version, without any's tokens": {
			files: list{".nvm/versions/node/v20/bin/node", ".nvm/versions/node/v18/etc/npmrc", ".nvm/.git/config"}, path: "~/.nvm/versions/node/v20/bin",
			wantPath: list{"~/.nvm/versions/node/v20/bin"}, mounts: list{"~/.nvm"}, setsVariable: list{"NVM_DIR"},
			hidden: list{"~/.nvm/.git/config", "~/.nvm/versions/node/v18/etc/npmrc"},
		},
		"of an installation not its neighbours": {
			files: list{"node/v20/bin/node", "node/v20/lib/node_modules/", "node/v20/etc/npmrc", "node/v18/bin/node"}, path: "~/node/v20/bin",
			wantPath: list{"~/node/v20/bin"}, mounts: list{"~/node/v20"}, hidden: list{"~/node/v20/etc/npmrc"},
		},
		"fnm's link for one shell is resolved": {
			files: list{"fnm/v22/bin/node", "fnm/v22/lib/node_modules/", "shells/123 -> ~/fnm/v22"}, path: "~/shells/123/bin",
			wantPath: list{"~/fnm/v22/bin"}, mounts: list{"~/fnm/v22"},
		},
		"mise follows XDG_DATA_HOME": {
			files: list{"data/mise/installs/go/1.26/bin/go"}, path: "~/data/mise/installs/go/1.26/bin:~/data", env: map[string]string{"XDG_DATA_HOME": "~/data"},
			wantPath: list{"~/data/mise/installs/go/1.26/bin"}, mounts: list{"~/data/mise"}, setsVariable: list{"MISE_DATA_DIR"},
		},
		"conda": {
			files: list{"conda/conda-meta/", "conda/condabin/conda", "conda/.condarc", "conda/envs/a/conda-meta/state"}, path: "~/conda/condabin",
			wantPath: list{"~/conda/condabin"}, mounts: list{"~/conda"}, hidden: list{"~/conda/.condarc", "~/conda/envs/a/conda-meta/state"},
		},
		"GOROOT, and of GOPATH only bin": {
			files: list{"sdk/go/pkg/tool/", "go/bin/gopls", "go/pkg/mod/"}, path: "~/go/bin", env: map[string]string{"GOROOT": "~/sdk/go"},
			wantPath: list{"~/go/bin"}, mounts: list{"~/go/bin", "~/sdk/go"}, setsVariable: list{"GOROOT"},
		},
		"links bring what they need and no more": {
			files: list{
				".local/bin/ruff -> ~/.local/share/uv/tools/ruff/bin/ruff", ".local/share/uv/tools/ruff/bin/ruff", ".local/share/uv/tools/ruff/pyvenv.cfg",
				".local/share/uv/tools/ruff/bin/python -> ~/.local/share/uv/python/3.13/bin/python3", ".local/share/uv/python/3.13/bin/python3",
				".local/bin/tsc -> ../lib/node_modules/typescript/bin/tsc", ".local/lib/node_modules/typescript/bin/tsc",
				".local/bin/deploy -> ~/project/bin/deploy", "project/bin/deploy", "project/.env",
				".local/bin/loop -> loop", ".local/bin/gone -> ~/gone", ".local/bin/key -> ~/.ssh/id", ".ssh/id", ".local/bin/folder -> ~/project",
			},
			path: "~/.local/bin", wantPath: list{"~/.local/bin"},
			mounts: list{"~/.local/bin", "~/.local/lib/node_modules", "~/.local/share/uv/python", "~/.local/share/uv/tools/ruff", "~/project/bin/deploy"},
		},
		"never the home folder or above, even as a prefix or through a link": {
			files: list{"bin/tool", "bin/.env", "lib/node_modules/", "alias -> ~", ".ssh/bin/", ".config/"},
			path:  "~:~/..:/:~/alias:~/.ssh/bin:~/.config:~/bin", env: map[string]string{"PYENV_ROOT": "~", "GOROOT": "~/alias"},
			wantPath: list{"~/bin"}, mounts: list{"~/bin"}, hidden: list{"~/bin/.env"},
		},
		"no relative or missing entry, and no activated virtualenv": {
			files: list{"venv/bin/python", "venv/pyvenv.cfg"}, path: ".::bin:~/missing:~/venv/bin", env: map[string]string{"VIRTUAL_ENV": "~/venv"},
		},
		"nothing in or around an excluded path": {
			files:   list{"src/app/bin/tool", "bin/tool -> ~/src/app/bin/tool", "alias -> ~/src/app"},
			exclude: list{"~/alias"}, path: "~/src/app/bin:~/alias/bin:~/src:~/bin",
			wantPath: list{"~/bin"}, mounts: list{"~/bin"},
		},
		"an excluded path in a needed mount is hidden": {
			files: list{".pyenv/shims/", ".pyenv/plugins/mine/"}, exclude: list{"~/.pyenv/plugins/mine"}, path: "~/.pyenv/shims",
			wantPath: list{"~/.pyenv/shims"}, mounts: list{"~/.pyenv"}, hidden: list{"~/.pyenv/plugins/mine"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, c.files...)
			env := map[string]string{"PATH": c.path}
			maps.Copy(env, c.env)
			found := h.discover(t, env, c.exclude...)
			got := map[string]list{"path": h.own(found.Path), "mounts": h.own(found.Mounts), "hidden": h.own(found.Hidden)}
			want := map[string]list{"path": c.wantPath, "mounts": c.mounts, "hidden": c.hidden}
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			for _, name := range c.setsVariable {
				if !slices.Contains(found.Mounts, found.Env[name]) {
					t.Errorf("%s is %q, which is not a mount", name, found.Env[name])
				}
			}
			if !slices.Contains(found.Path, "/usr/bin") || slices.Contains(found.Mounts, "/") || slices.Contains(found.Path, ".") {
				t.Errorf("PATH %q, mounts %q", found.Path, found.Mounts)
			}
		})
	}
}

func TestExcludedPaths(t *testing.T) {
	if found := newHome(t).discover(t, nil, "/usr/src/app"); !slices.Contains(found.Hidden, "/usr/src/app") {
		t.Errorf("a checkout under /usr is not hidden: %q", found.Hidden)
	}
	if _, err := toolchain.Discover(nil, "relative"); !errors.As(err, new(*domain.Problem)) {
		t.Errorf("a relative path: got %v, want a Problem", err)
	}
}

func TestMirrors(t *testing.T) {
	for _, c := range []struct{ variable, value, want, host string }{
		{"GOPROXY", "https://go.test:8443/mod,direct", "https://go.test:8443/mod,direct", "go.test:8443"},
		{"GOPROXY", "https://me:SECRET@private.test|https://go.test,off", "https://go.test,off", "go.test"},
		{"GOPROXY", "https://me:SECRET@private.test,direct", "", ""},
		{"GOPROXY", "https://SECRET,x@private.test", "", ""},
		{"GOPROXY", "file:///home/me/cache", "", ""},
		{"GOSUMDB", "off", "off", ""},
		{"GOSUMDB", "sum.golang.org https://sum.test", "sum.golang.org https://sum.test", "sum.test"},
		{"PIP_INDEX_URL", "https://pip.test/simple?token=SECRET", "", ""},
		{"UV_INDEX_URL", "https://SECRET@uv.test/simple", "", ""},
		{"npm_config_registry", "http://npm.test/", "http://npm.test/", "npm.test"},
	} {
		found := newHome(t).discover(t, map[string]string{c.variable: c.value})
		if got := found.Env[c.variable]; got != c.want || c.host != "" && !slices.Contains(found.Mirrors, c.host) {
			t.Errorf("%s=%s: got %q and mirrors %q, want %q and %q", c.variable, c.value, got, found.Mirrors, c.want, c.host)
		}
		if all := strings.ToUpper(strings.Join(found.Mirrors, " ")); strings.Contains(all, "SECRET") || strings.Contains(all, "PRIVATE.TEST") {
			t.Errorf("%s=%s: mirrors %q", c.variable, c.value, found.Mirrors)
		}
	}
}

func TestMirrorsFromConfigurationFiles(t *testing.T) {
	h := newHome(t, ".config/go/", ".config/pip/")
	for name, content := range map[string]string{
		".npmrc":               "//npm.test/:_authToken=SECRET\nregistry=https://npm.test/\n; registry=https://old.test/\n",
		".config/go/env":       "GOPROXY=https://file.test\nGOTOOLCHAIN=local\n",
		".config/pip/pip.conf": "[global]\nindex_url = https://pip.test/simple\nextra-index-url = https://me:SECRET@private.test\n",
	} {
		if err := os.WriteFile(h.expand("~/"+name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	found := h.discover(t, map[string]string{"GOPROXY": "https://variable.test"})
	for name, want := range map[string]string{
		"npm_config_registry": "https://npm.test/", "GOPROXY": "https://variable.test", "GOTOOLCHAIN": "local",
		"PIP_INDEX_URL": "https://pip.test/simple", "PIP_EXTRA_INDEX_URL": "",
	} {
		if found.Env[name] != want {
			t.Errorf("%s is %q, want %q", name, found.Env[name], want)
		}
	}
}

func TestCertificates(t *testing.T) {
	h := newHome(t, "company.pem")
	found := h.discover(t, map[string]string{"SSL_CERT_FILE": "~/missing.pem", "NODE_EXTRA_CA_CERTS": "~/company.pem"})
	if found.CABundle != h.expand("~/company.pem") || !strings.HasPrefix(found.Env["NODE_EXTRA_CA_CERTS"], "/etc/") {
		t.Errorf("bundle %q, variable %q", found.CABundle, found.Env["NODE_EXTRA_CA_CERTS"])
	}
}

func TestDigestFollowsUpgradesOnly(t *testing.T) {
	h := newHome(t, ".pyenv/shims/python3", ".pyenv/version", ".pyenv/versions/3.12/", "bin/tool")
	env := map[string]string{"PATH": "~/.pyenv/shims:~/bin"}
	for path, changes := range map[string]bool{"~/.pyenv/shims": false, "~/.pyenv/version": true, "~/.pyenv/versions/3.12": true, "~/bin": true} {
		before := h.discover(t, env).Digest
		if err := os.Chtimes(h.expand(path), time.Time{}, time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
		if changed := h.discover(t, env).Digest != before; changed != changes {
			t.Errorf("touching %s: digest changed = %v", path, changed)
		}
	}
}

// operatorEnv is what the CLI would send from here.
func operatorEnv() map[string]string {
	env := map[string]string{}
	for _, name := range toolchain.Variables {
		env[name] = os.Getenv(name)
	}
	return env
}

func BenchmarkDiscover(b *testing.B) {
	env := operatorEnv()
	for b.Loop() {
		if _, err := toolchain.Discover(env, "/var/lib/agentos"); err != nil {
			b.Fatal(err)
		}
	}
}
