package attempt

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"agentos/internal/domain"
)

func FuzzATitleMakesAPlainBranch(f *testing.F) {
	for _, title := range []string{"--force", "a..b/@{c}.lock", "\x1b[2J\n\u202e", "Größe", strings.Repeat("long ", 50), ""} {
		f.Add(title)
	}
	plain := regexp.MustCompile(`^agentos[/-]([a-z0-9]+-){0,21}k3m7x2$`)
	f.Fuzz(func(t *testing.T, title string) {
		for _, name := range BranchNames(domain.Mandate{Title: title}, "g-k3m7x2qab4zt") {
			if !plain.MatchString(name) || len(name) > 60 {
				t.Errorf("%q makes the branch %q", title, name)
			}
		}
	})
}

func TestASkillIsDeliveredAsItWasMeant(t *testing.T) {
	long := "#!/bin/sh\r\n" + strings.Repeat("#", 1<<20)
	for _, c := range []struct{ name, saved, want string }{
		{"SKILL.md", "\ufeff---\r\nname: a\r\n---\r\n", "---\nname: a\n---\n"},
		{"run", "\xff\xfe#\x00!\x00/\x00\r\x00\n\x00", "#!/\n"},
		{"table.csv", "\ufeffa\r\n", "\ufeffa\r\n"},
		{"installer", "#!/bin/sh\nexit\n\x00\r\n", "#!/bin/sh\nexit\n\x00\r\n"},
		{"long", long, long},
	} {
		if got, err := io.ReadAll(asSkill(c.name, strings.NewReader(c.saved))); string(got) != c.want || err != nil {
			t.Errorf("%s: got %.40q, %v", c.name, got, err)
		}
	}
}
