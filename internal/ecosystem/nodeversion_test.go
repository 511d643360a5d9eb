package ecosystem

import (
	"os/exec"
	"strings"
	"testing"
)

func TestNodeIsThePinnedOneIfItIsInstalled(t *testing.T) {
	machine := t.TempDir()
	writePrograms(t, machine, files{
		"bin/node":                                        "echo v22.3.0",
		"nvm/versions/node/v20.9.0/bin/node":              "echo v20.9.0",
		"nvm/versions/node/v20.11.1/bin/node":             "echo v20.11.1",
		"nvm/versions/node/v22.9.0/bin/node":              "echo v22.9.0",
		"fnm/node-versions/v18.2.0/installation/bin/node": "echo v18.2.0",
	})
	for _, tt := range []struct{ file, pin, want string }{
		{"README.md", "20", "v22.3.0"},
		{".nvmrc", "20\n", "v20.11.1"},
		{".nvmrc", "# pinned\r\nv20.9.0\r\n", "v20.9.0"},
		{".nvmrc", "20.1", "v20.11.1"},
		{".nvmrc", "22", "v22.3.0"},
		{".nvmrc", "22.9", "v22.9.0"},
		{".nvmrc", "lts/Iron", "v20.11.1"},
		{".nvmrc", "lts/*", "v22.3.0"},
		{".nvmrc", "2", "The repository asks for Node 2, which is not installed, so it gets v22.3.0.\nv22.3.0"},
		{".nvmrc", "20; echo hello", "v20.11.1"},
		{".node-version", "18", "v18.2.0"},
		{".tool-versions", "ruby 3.3.0\nnodejs 18.2.0", "v18.2.0"},
		{"mise.toml", "[tools]\nnode = '20'", "v20.11.1"},
	} {
		plan, ownHome := detect(t, files{"web/package.json": "{}", tt.file: tt.pin}), t.TempDir()
		atHome := strings.NewReplacer(home, ownHome)
		command := exec.CommandContext(t.Context(), "/bin/sh", "-c", atHome.Replace(plan.Prelude)+"hash -r; node --version")
		command.Env = []string{
			"HOME=" + ownHome, "NVM_DIR=" + machine + "/nvm", "FNM_DIR=" + machine + "/fnm",
			"PATH=" + atHome.Replace(strings.Join(plan.Path, ":")) + ":" + machine + "/bin:/usr/bin:/bin",
		}
		if output, err := command.CombinedOutput(); err != nil || strings.TrimSpace(string(output)) != tt.want {
			t.Errorf("%+v: got %q, %v", tt, output, err)
		}
	}
}
