package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"agentos/internal/domain"
)

// sendingFlags adds --pr and --push. Each takes =false, to go against a repository's default.
func sendingFlags(flags *pflag.FlagSet, s *domain.Sending) {
	flags.VarPF(optional[bool]{&s.PR, "bool", strconv.ParseBool}, "pr", "", "push the work and open a pull request (default as the repository says)").NoOptDefVal = "true"
	flags.VarPF(optional[bool]{&s.Push, "bool", strconv.ParseBool}, "push", "", "push the work to a branch on its remote (default as the repository says)").NoOptDefVal = "true"
}

// remoteFields shows what a run's remotes have, and where its pull request stands.
func remoteFields(f *fields, it domain.Standing) {
	for _, c := range it.Workspace.Checkouts {
		if pushed, found := it.Pushed[c.Repo.Name]; found {
			f.add("pushed", fmt.Sprintf("%s to %s on %s", domain.Short(pushed.Commit), pushed.Branch, c.Remote.URL))
		}
	}
	if it.Issue != nil {
		f.add("issue", it.Issue.URL)
	}
	if pull := it.Pull; pull != nil {
		lines := []string{pull.URL + ": " + pullInShort(pull)}
		if pull.State == domain.PullOpen && pull.CI.Summary != "" {
			lines = append(lines, "CI "+pull.CI.Summary)
		}
		f.add("pull", strings.Join(append(lines, pull.Trouble), "\n"))
	}
}

func pullInShort(pull *domain.PullRequest) string {
	if pull == nil {
		return ""
	}
	words := []string{string(pull.State)}
	if pull.Draft {
		words[0] = "draft"
	}
	if pull.By != "" {
		words[0] += " by " + pull.By
	}
	if pull.Conflict {
		words = append(words, "in conflict")
	}
	if pull.Rounds > 0 {
		words = append(words, "after "+domain.Count(pull.Rounds, "round"))
	}
	return strings.Join(words, ", ")
}
