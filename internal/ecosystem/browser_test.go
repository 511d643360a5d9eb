package ecosystem

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPlaywrightFindsTheMachinesChromium(t *testing.T) {
	dir := t.TempDir()
	writePrograms(t, dir, files{
		"bin/npm": "", "bin/chromium": `echo started "$@"`,
		"node_modules/playwright-core/browsers.json": `{"browsers": [{"name": "chromium-headless-shell",
			"revision": "1200"}, {"name": "firefox", "revision": "1400"}]}`,
	})
	plan := detect(t, files{"package.json": `{"devDependencies": {"@playwright/test": "1"}}`})
	line := strings.ReplaceAll(plan.Prelude, home, dir) + plan.Setup +
		"cd .cache/ms-playwright; ls; chromium_headless_shell-1200/chrome-linux/headless_shell --headless"
	command := exec.CommandContext(t.Context(), "/bin/sh", "-c", line)
	command.Dir, command.Env = dir, []string{"HOME=" + dir, "PATH=" + dir + "/bin:/usr/bin:/bin"}
	if output, err := command.CombinedOutput(); err != nil || string(output) != "chromium_headless_shell-1200\nstarted --no-sandbox --headless\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestOnlyBrowserDriversGetABrowser(t *testing.T) {
	for _, tt := range []struct {
		files files
		want  string
	}{
		{files{"requirements/test.txt": "pytest-playwright"}, browser},
		{files{"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": `{"dependencies": {"puppeteer": "24"}}`}, browser},
		{files{"package.json": withDependency, "notes.txt": "playwright", "examples/a/package.json": "puppeteer"}, ""},
	} {
		if got := detect(t, tt.files).Env["PUPPETEER_EXECUTABLE_PATH"]; got != tt.want {
			t.Errorf("%v gave %q", tt.files, got)
		}
	}
}
