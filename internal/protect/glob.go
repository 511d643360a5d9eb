package protect

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agentos/internal/domain"
)

// ValidateGlob returns a *domain.Problem for a pattern that could not match a file in a repository.
func ValidateGlob(glob string) error {
	var cause string
	switch {
	case strings.TrimSpace(glob) == "":
		cause = "is empty"
	case strings.HasPrefix(glob, "!"):
		cause = "is a negation, which is not supported"
	case slices.Contains(strings.Split(glob, "/"), ".."):
		cause = "leaves the repository"
	case !doublestar.ValidatePattern(glob):
		cause = "has an unclosed bracket or brace, or ends in a backslash"
	default:
		return nil
	}
	return domain.Problemf(domain.CodeInvalid, "the path pattern %q %s", glob, cause).
		Then("Write it relative to the repository's root, as in tests/, *.snap or src/**/*_test.go.")
}

// globs match as in .gitignore: a name at any depth, a pattern with a slash from the root,
// and a folder with all that it holds.
type globs []string

func (g globs) match(file string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		glob, folderOnly := strings.CutSuffix(glob, "/")
		if glob != "." && glob != "" && !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(path.Clean("/"+glob), "/")
		return !folderOnly && doublestar.MatchUnvalidated(glob, file) || isInside(glob, file)
	})
}

// isInside reports whether some folder above file matches glob.
func isInside(glob, file string) bool {
	for folder := path.Dir(file); folder != "." && folder != "/"; folder = path.Dir(folder) {
		if doublestar.MatchUnvalidated(glob, folder) {
			return true
		}
	}
	return glob == ""
}
