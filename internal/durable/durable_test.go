package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestANewFileIsWholeOrAbsent(t *testing.T) {
	dir, broke := t.TempDir(), errors.New("it broke")
	path := filepath.Join(dir, "file")
	for _, step := range []struct {
		text       string
		replace    bool
		fail, want error
		left       string
	}{
		{"a", false, broke, broke, ""},
		{"b", false, nil, nil, "b"},
		{"c", false, nil, fs.ErrExist, "b"},
		{"d", true, broke, broke, "b"},
		{"e", true, nil, nil, "e"},
	} {
		err := Write(path, step.replace, func(file *os.File) error {
			_, err := file.WriteString(step.text)
			return errors.Join(err, step.fail)
		})
		left, _ := os.ReadFile(path)
		if files, _ := os.ReadDir(dir); !errors.Is(err, step.want) || string(left) != step.left || len(files) != len(step.left) {
			t.Errorf("writing %s: got %v, with %q left among %v", step.text, err, left, files)
		}
	}
}
