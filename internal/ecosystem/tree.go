package ecosystem

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Tree is the tracked files of one commit.
type Tree struct {
	Paths []string // sorted, slash-separated
	Read  func(path string) ([]byte, error)
}

const (
	maxDepth    = 3  // folders between the root and a project
	maxProjects = 24 // per language; the shallowest win
)

// sideFolders hold projects that the repository's tests do not need installed.
var sideFolders = []string{
	"bench", "benches", "benchmark", "benchmarks", "demo", "demos", "doc", "docs", "example", "examples",
	"fixture", "fixtures", "fuzz", "node_modules", "sample", "samples", "template", "templates",
	"test-data", "test-fixtures", "test_data", "testdata", "third-party", "third_party", "vendor", "venv",
}

// repository is a Tree under inspection. It keeps the first read error for Detect to report.
type repository struct {
	Tree
	dir string
	err error
}

func (r *repository) has(folder, name string) bool {
	_, found := slices.BinarySearch(r.Paths, path.Join(folder, name))
	return found
}

// under returns the files below a folder, at any depth.
func (r *repository) under(folder string) []string {
	if folder == "." {
		return r.Paths
	}
	first, _ := slices.BinarySearch(r.Paths, folder+"/")
	end, _ := slices.BinarySearch(r.Paths, folder+"0") // the character after the slash
	return r.Paths[first:end]
}

// read returns a file without its byte order mark, or nil if it is not tracked.
func (r *repository) read(folder, name string) []byte {
	if !r.has(folder, name) {
		return nil
	}
	file := path.Join(folder, name)
	content, err := r.Read(file)
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("read %s: %w", file, err)
	}
	return bytes.TrimPrefix(content, []byte("\ufeff"))
}

// folders returns the folders that may hold a project and have a file that match accepts, shallowest first.
func (r *repository) folders(match func(name string) bool) []string {
	var found []string
	for _, file := range r.Paths {
		if strings.Count(file, "/") <= maxDepth && match(path.Base(file)) && !isSideFolder(path.Dir(file)) {
			found = append(found, path.Dir(file))
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(depth(a)-depth(b), cmp.Compare(a, b)) })
	return slices.Compact(found)
}

func named(name string) func(string) bool {
	return func(other string) bool { return other == name }
}

func depth(folder string) int {
	if folder == "." {
		return 0
	}
	return strings.Count(folder, "/") + 1
}

func isSideFolder(folder string) bool {
	if folder == "." {
		return false
	}
	parts := strings.Split(strings.ToLower(folder), "/")
	for i, part := range parts {
		// tests/ and tests/e2e may be projects; anything else below tests/ is test input.
		testInput := i > 0 && isTestFolder(parts[i-1]) && part != "e2e" && part != "integration"
		if testInput || slices.Contains(sideFolders, part) || strings.IndexAny(part, "._") == 0 ||
			strings.ContainsAny(part, "{:") {
			return true
		}
	}
	return false
}

func isTestFolder(name string) bool { return name == "test" || name == "tests" }

// within returns folder relative to root, if it lies strictly below it.
func within(root, folder string) (string, bool) {
	if root == "." {
		return folder, folder != "."
	}
	return strings.CutPrefix(folder, root+"/")
}

func below(root, folder string) bool {
	_, ok := within(root, folder)
	return ok
}

func limited[T any](projects []T) []T { return projects[:min(len(projects), maxProjects)] }
