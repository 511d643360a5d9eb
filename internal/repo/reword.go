package repo

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var signature = regexp.MustCompile(`(?m)^(gpgsig\S*|mergetag) .*\n( .*\n)*`)

var encoding = regexp.MustCompile(`(?m)^encoding .*\n`)

// Reword passes the message of each commit after from through edit. It returns a kept commit with the same
// files, authors and dates as commit, which is commit itself if no message changes.
func (r Mirror) Reword(ctx context.Context, from, commit string, edit func(string) string) (string, error) {
	listed, err := r.git("log", "--reverse", "--topo-order", "-z", "--format=%H %P%n%B", commit, "^"+from).run(ctx)
	renamed := map[string]string{}
	for _, entry := range splitNUL(listed) {
		family, message, _ := strings.Cut(entry, "\n")
		ids := strings.Fields(family)
		if err != nil || edit(message) == message && !slices.ContainsFunc(ids, func(id string) bool { return renamed[id] != "" }) {
			continue
		}
		renamed[ids[0]], err = r.reword(ctx, ids, edit(message), renamed)
	}
	if err != nil || renamed[commit] == "" {
		return commit, err
	}
	return renamed[commit], r.keep(ctx, renamed[commit])
}

// reword writes a commit anew. family is its id, and then those of its parents.
func (r Mirror) reword(ctx context.Context, family []string, message string, renamed map[string]string) (string, error) {
	raw, err := r.git("cat-file", "commit", family[0]).run(ctx)
	if err != nil {
		return "", err
	}
	header, _, _ := strings.Cut(raw, "\n\n")
	header = encoding.ReplaceAllString(signature.ReplaceAllString(header+"\n", ""), "")
	for _, parent := range family[1:] {
		if renamed[parent] != "" {
			header = strings.Replace(header, "parent "+parent, "parent "+renamed[parent], 1)
		}
	}
	write := r.git("hash-object", "-t", "commit", "-w", "--stdin")
	write.stdin = strings.NewReader(fmt.Sprintf("%s\n%s", header, message))
	return write.line(ctx)
}
