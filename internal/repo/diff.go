package repo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// Changed lists the paths that differ between two commits. A rename counts as both.
func (r Mirror) Changed(ctx context.Context, from, to string) ([]string, error) {
	out, err := r.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to).run(ctx)
	return splitNUL(out), err
}

// Stat describes each path that differs between two commits.
func (r Mirror) Stat(ctx context.Context, from, to string) ([]domain.FileChange, error) {
	out, err := r.git("diff-tree", "-r", "-z", "--raw", "--numstat", "--no-renames", from, to).run(ctx)
	// A raw entry and its path for each file, and then its counts.
	fields := splitNUL(out)
	changes := make([]domain.FileChange, len(fields)/3)
	for i := range changes {
		raw, c := fields[2*i], &changes[i]
		c.Path, c.Status = fields[2*i+1], cmp.Or(map[byte]string{'A': "added", 'D': "deleted"}[raw[len(raw)-1]], "modified")
		_, _ = fmt.Sscan(fields[2*len(changes)+i], &c.Added, &c.Removed) // a binary file has dashes
	}
	return changes, err
}

// Diff writes the patch between two commits. folder, if any, is put before every path.
func (r Mirror) Diff(ctx context.Context, from, to, folder string, w io.Writer) error {
	diff := r.git("-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--binary", "--find-renames",
		"--src-prefix="+path.Join("a", folder)+"/", "--dst-prefix="+path.Join("b", folder)+"/", from, to)
	diff.stdout = w
	_, err := diff.run(ctx)
	return err
}

// DiffOf returns the patch between two commits, for the paths alone. It shows all as text, whatever the files say of themselves.
func (r Mirror) DiffOf(ctx context.Context, from, to string, paths []string) (string, error) {
	return r.git(slices.Concat([]string{"-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--text", "--full-index", "--no-renames", from, to, "--"}, paths)...).run(ctx)
}

// History writes all that a push from one commit to another would disclose, as patches:
// every commit's changes, binary ones as text, and then their messages as if added to a file.
func (r Mirror) History(ctx context.Context, from, to string, w io.Writer) error {
	log := r.git("-c", "core.quotePath=false", "log", "--patch", "--text", "--no-renames", "--unified=0", "--diff-merges=first-parent", "--format=", from+".."+to)
	log.stdout = w
	if _, err := log.run(ctx); err != nil {
		return err
	}
	messages, err := r.git("log", "--format=%an %ae %cn %ce%n%B", from+".."+to).line(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "diff --git a/(messages) b/(messages)\n--- /dev/null\n+++ b/(messages)\n@@ -0,0 +1,%d @@\n+%s\n",
		strings.Count(messages, "\n")+1, strings.ReplaceAll(messages, "\n", "\n+"))
	return err
}
