package ecosystem

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func writePrograms(t *testing.T, dir string, programs files) {
	t.Helper()
	for name, body := range programs {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil { //nolint:gosec // a program
			t.Fatal(err)
		}
	}
}

// fakePython answers the test of its version, and prints that version instead of making a virtualenv.
func fakePython(minor int) string {
	return fmt.Sprintf(`[ "$1" = -c ] || exec echo 3.%[1]d
set -- $(echo "$2" | grep -o '(3, [0-9]*' | cut -c5-)
[ "$1" -le %[1]d ] && [ %[1]d -le "$2" ]`, minor)
}

func TestTheInterpreterFitsTheProject(t *testing.T) {
	manager := t.TempDir()
	programs := files{"shims/python3": fakePython(11)}
	for minor := oldestPython; minor <= newestPython; minor++ {
		programs[fmt.Sprintf("shims/python3.%d", minor)] = "exit 127" // as for a version that is not selected
	}
	for _, minor := range []int{9, 12, 13} {
		programs[fmt.Sprintf("versions/3.%d.1/bin/python3", minor)] = fakePython(minor)
	}
	writePrograms(t, manager, programs)
	requires := func(constraint, pin string) files {
		return files{"pyproject.toml": "[project]\nrequires-python = '" + constraint + "'", ".python-version": pin}
	}
	for _, tt := range []struct {
		files files
		want  string
	}{
		{requires(">=3.9", ""), "3.11"},
		{requires(">=3.13", ""), "3.13"},
		{requires("==3.12.*", ""), "3.12"},
		{requires(">=3.8, <3.11", ""), "3.9"},
		{requires("~=3.9", ""), "3.11"},
		{requires("~=3.9.1", ""), "3.9"},
		{requires(">=2.7, !=3.0.*, !=3.1.*, <4", ""), "3.11"},
		{requires(">=3.9", "3.12.4"), "3.12"},
		{requires(">=3.12", "3.14"), "3.12"},
		{requires(">=3.15", ""), "3.11"},
		{files{"setup.py": `setup(python_requires=">=3.12")`}, "3.12"},
		{files{"requirements.txt": "", "Dockerfile": "FROM python:3.13-slim"}, "3.13"},
		{files{"requirements.txt": "", "Dockerfile": "FROM node:3.13"}, "3.11"},
	} {
		plan := detect(t, tt.files)
		command := exec.CommandContext(t.Context(), "/bin/sh", "-c", plan.Prelude)
		command.Env = []string{"HOME=" + manager, "PATH=" + manager + "/shims:/usr/bin:/bin"}
		if output, err := command.CombinedOutput(); err != nil || strings.TrimSpace(string(output)) != tt.want {
			t.Errorf("%+v: got %q, %v", tt, output, err)
		}
	}
}
