package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agentos/internal/domain"
	"agentos/internal/ecosystem"
	"agentos/internal/repo"
)

// A setup layer is named for two things. What is known beforehand gives its family:
// the repository, command, toolchain, manifests, lockfiles and declared inputs. The
// other tracked files that setup was seen to read give the rest, so a setup that
// compiles or copies project code runs again when that code changes.

// surroundings is all but files that can change what a setup makes.
func surroundings(r Request, more ...any) string {
	access := r.Access.forSetup()
	settings, _ := json.Marshal(append(more, r.Toolchain.Digest, r.Toolchain.Env, access.Manifest.Grants, access.Variables, access.Credentials)) // plain data
	return string(settings)
}

func inputsKey(r Request, c domain.Checkout, tree *repo.Tree) string {
	return digest(surroundings(r, c.Repo, c.Mount, c.Setup, c.Env, tree.Gitlinks), tree, func(file string) bool {
		return ecosystem.IsManifest(file) || slices.ContainsFunc(c.Setup.Inputs, func(glob string) bool {
			return doublestar.MatchUnvalidated(glob, file) || strings.HasPrefix(file, strings.TrimSuffix(glob, "/")+"/")
		})
	})
}

// kindOf groups the files that one wildcard might match. Prose, and files of no type, go by folder.
func kindOf(file string) string {
	ext := path.Ext(file)
	if slices.Contains([]string{"", ".md", ".rst", ".txt"}, ext) {
		return path.Dir(file) + "/*" + ext
	}
	return ext
}

// layerName also covers the names of all files of the kinds that were read, since a new one might have matched a wildcard.
func layerName(family string, reads []string, tree *repo.Tree) string {
	read, kinds := map[string]bool{}, map[string]bool{}
	for _, file := range reads {
		if !ecosystem.IsManifest(file) {
			read[file], kinds[kindOf(file)] = true, true
		}
	}
	var neighbours []string
	for i := 0; len(kinds) > 0 && i < len(tree.Entries); i++ {
		if file := tree.Entries[i].Path; kinds[kindOf(file)] {
			neighbours = append(neighbours, file)
		}
	}
	return family + "-" + digest(domain.Hash(neighbours...), tree, func(file string) bool { return read[file] })
}

func digest(salt string, tree *repo.Tree, include func(file string) bool) string {
	hash := sha256.New()
	fmt.Fprint(hash, salt)
	for _, entry := range tree.Entries {
		if include(entry.Path) {
			fmt.Fprintf(hash, "\x00%s %s %s", entry.Mode, entry.ID, entry.Path)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// reads returns the files that the family's latest setup read. A lost or damaged
// list is harmless: it gives a name that no layer built from other files has.
func (m *Manager) reads(family string) []string {
	list, _ := os.ReadFile(filepath.Join(m.Dir, family))
	return splitNUL(string(list))
}

func (m *Manager) rememberReads(family string, reads []string) error {
	if err := os.MkdirAll(m.Dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(m.Dir, family), []byte(strings.Join(reads, "\x00")), 0o600)
}
