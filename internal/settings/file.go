package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/project/yamldoc"
)

// File is config.yml. An edit takes effect without a restart.
type File struct {
	path     string
	defaults Settings
	cluster  *cluster // nil for a file on disk

	editing sync.Mutex
	mu      sync.Mutex
	stamp   string // of the version that was read last
	current Settings
	broken  error
}

// Open reads the file at path, which need not exist.
func Open(path string) (*File, error) {
	f := &File{path: path, defaults: Defaults(machineMemory())}
	_, err := f.Read()
	return f, err
}

// Current returns the last settings that were valid, so that a slip in the file harms no running work.
func (f *File) Current() Settings {
	s, _ := f.Read()
	return s
}

// Read is Current, and also says what is wrong with the file as it is now.
func (f *File) Read() (Settings, error) {
	if f.cluster != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.current, nil
	}
	stamp := "none"
	if info, err := os.Stat(f.path); err == nil {
		stamp = fmt.Sprint(info.ModTime().UnixNano(), info.Size())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if stamp != f.stamp {
		f.stamp, f.broken = stamp, nil
		if s, err := f.parse(); err != nil {
			f.broken = domain.Problemf(domain.CodeSettings, "%s: %v", f.path, err).Then("Mend the file. docs/configuration.md lists its keys.")
		} else {
			f.current = s
		}
	}
	return f.current, f.broken
}

func (f *File) parse() (Settings, error) {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return Parse(nil, f.defaults)
	}
	if err != nil {
		return Settings{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, yamldoc.MaxSize+1))
	if err != nil {
		return Settings{}, err
	}
	return Parse(content, f.defaults)
}
