package repo

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// Head returns the commit that a remote's branch is at, or "" if it has no such branch.
func Head(ctx context.Context, remote Origin, branch string) (string, error) {
	ref := "refs/heads/" + branch
	out, err := remote.git(call{dir: "/"}, "ls-remote", "--", remote.Source, ref).run(ctx)
	return bestMatch(strings.Fields(out), ref), unreachable(remote.Source, err)
}

// DefaultBranch returns the branch that a remote's HEAD names.
func DefaultBranch(ctx context.Context, remote Origin) (string, error) {
	out, err := remote.git(call{dir: "/"}, "ls-remote", "--symref", "--", remote.Source, "HEAD").run(ctx)
	rest, symbolic := strings.CutPrefix(out, "ref: refs/heads/")
	if err == nil && !symbolic {
		err = &gitError{"it has no default branch"}
	}
	branch, _, _ := strings.Cut(rest, "\t")
	return branch, unreachable(remote.Source, err)
}

// git makes c a call that reaches the remote. With a token, none of the operator's own is tried.
func (o Origin) git(c call, args ...string) call {
	if o.Token != "" {
		args = slices.Concat([]string{"-c", "credential.helper="}, args)
	}
	c.args, c.env, c.operator = args, append(c.env, o.env()...), true
	return c
}

// FetchHead is Head, and brings that commit into the mirror.
func (r Mirror) FetchHead(ctx context.Context, remote Origin, branch string) (string, error) {
	tip, err := Head(ctx, remote, branch)
	if err != nil || tip == "" {
		return "", err
	}
	return tip, unreachable(remote.Source, r.fetch(ctx, remote.Source, tip, remote.env()))
}

// Send moves a remote's branch forward to commit, or makes it. It never forces, so git refuses a branch with commits that commit lacks.
func (r Mirror) Send(ctx context.Context, remote Origin, commit, branch string) error {
	_, err := remote.git(r.git(), "-c", "push.followTags=false", "-c", "push.pushOption=", "push", "--quiet", "--no-verify", "--no-signed", "--no-force",
		"--recurse-submodules=no", "--", remote.Source, commit+":refs/heads/"+branch).run(ctx)
	if refused(err) {
		return domain.Problemf(domain.CodeRepository, "%s refused the branch %s: %v", remote.Source, branch, err).
			Then("Let its credential write to that branch. The work is safe: `agentos checkout` brings it to you.")
	}
	return err
}

// RemoteURL returns the address of a checkout's origin without any credential, or "" if it has none.
func (c Checkout) RemoteURL(ctx context.Context) string {
	address, _ := c.git("config", "--get", "remote.origin.url").line(ctx) // git fails if there is none
	if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(parsed.Scheme, "http") {
		parsed.User = nil
		return parsed.String()
	}
	return address
}

var scpLike = regexp.MustCompile(`^[\w.-]+@([\w.-]+):(.*)$`)

// Place returns the host and the path that a URL names, in one form for all the ways to write it.
func Place(source string) (host, path string) {
	if parts := scpLike.FindStringSubmatch(source); parts != nil {
		host, path = parts[1], parts[2]
	} else if parsed, err := url.Parse(source); err == nil {
		host, path = parsed.Hostname(), parsed.Path
	}
	return strings.ToLower(host), strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}

// DiffOf returns the patch between two commits, for the paths alone. It shows all as text, whatever the files say of themselves.
func (r Mirror) DiffOf(ctx context.Context, from, to string, paths []string) (string, error) {
	return r.git(slices.Concat([]string{"-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--text", "--full-index", "--no-renames", from, to, "--"}, paths)...).run(ctx)
}

var signature = regexp.MustCompile(`(?m)^(gpgsig\S*|mergetag) .*\n( .*\n)*`)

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

var encoding = regexp.MustCompile(`(?m)^encoding .*\n`)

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
