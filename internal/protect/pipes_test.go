package protect

import (
	"os/exec"
	"testing"
)

func TestUnmask(t *testing.T) {
	for check, passes := range map[string]bool{
		"false | tee /dev/null":                             false,
		"true | tee /dev/null":                              true,
		"true && false 2>&1 | tail -n 2 | cat":              false,
		"false |& cat >/dev/null":                           false,
		"! false | cat":                                     true,
		"! true | cat":                                      false,
		"false | cat || true":                               true,
		"for i in 1; do false | cat; done":                  false,
		"true\nfalse | cat # note\n":                        false,
		"grep -q a <<E | cat\na\nE\n":                       true,
		"grep -q b <<E | cat\na\nE\n":                       false,
		"(echo usage; exit 2) | grep -q usage":              true,
		"(echo usage; exit 2) | grep usage | tee /dev/null": true,
		"yes | head -n 1":                                   true,
	} {
		line := Unmask(check)
		if out, err := exec.CommandContext(t.Context(), "bash", "-c", line).CombinedOutput(); (err == nil) != passes {
			t.Errorf("%q became %q, and ended with %v: %s", check, line, err, out)
		}
	}
}
