package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/project"
	"agentos/internal/project/catalog"
)

func (s *session) pushCommand() *cobra.Command {
	var force, dryRun bool
	command := s.projectCommand("push", "Send ./agentos.yml to the server, creating its project", func(ctx context.Context, c *connection, slug string, _ []string) error {
		content, err := readBounded(projectFile)
		if errors.Is(err, fs.ErrNotExist) {
			return domain.Problemf(domain.CodeInvalid, "there is no %s here", projectFile).Then("Write one with `agentos init`, or get a project's with `agentos pull --project SLUG`.")
		}
		if err != nil {
			return err
		}
		local, err := workingCopyOf(c, slug)
		if err != nil {
			return err
		}
		query := url.Values{
			"folder": {local.folder}, "seen": {strings.Join(local.seen(ctx), ",")},
			"force": {strconv.FormatBool(force)}, "dryRun": {strconv.FormatBool(dryRun)},
		}
		outcome, err := client.Call[project.Outcome](ctx, c.Client, http.MethodPut, client.Path("projects", slug, "yaml")+"?"+query.Encode(), bytes.NewReader(content))
		if err != nil {
			return err
		}
		if !dryRun {
			s.agree(local, outcome.Revision)
		}
		return s.print(outcome, strings.Join(append([]string{describeOutcome(outcome)}, outcome.Notes...), "\n"))
	})
	command.Flags().BoolVar(&force, "force", false, "overwrite changes on the server that this copy has not seen")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "check the file and show what would change")
	return command
}

func describeOutcome(outcome project.Outcome) string {
	var text strings.Builder
	for _, change := range outcome.Changes {
		fmt.Fprintf(&text, "%s %s %s", change.Action, change.Kind, change.Name)
		if len(change.Keys) > 0 {
			text.WriteString(": " + strings.Join(change.Keys, ", "))
		}
		text.WriteString("\n")
		for _, grant := range change.Gained {
			text.WriteString("  + " + grant + "\n")
		}
		for _, grant := range change.Lost {
			text.WriteString("  - " + grant + "\n")
		}
	}
	verdict := "Updated the project %s."
	switch {
	case !outcome.Changed:
		verdict = "The project %s is up to date."
	case outcome.DryRun && outcome.Created:
		verdict = "A push would create the project %s. Nothing was changed."
	case outcome.DryRun:
		verdict = "A push would update the project %s. Nothing was changed."
	case outcome.Created:
		verdict = "Created the project %s."
	}
	return text.String() + fmt.Sprintf(verdict, outcome.Project)
}

type pulled struct {
	Project  string `json:"project"`
	Revision string `json:"revision"`
	Changed  bool   `json:"changed"`
}

func (s *session) pullCommand() *cobra.Command {
	var force, show bool
	command := s.projectCommand("pull", "Bring the project's agentos.yml from the server", func(ctx context.Context, c *connection, slug string, _ []string) error {
		fetch := func(to io.Writer) error { return c.Download(ctx, client.Path("projects", slug, "yaml"), to) }
		if show {
			return s.download(fetch)
		}
		var theirs bytes.Buffer
		if err := fetch(&theirs); err != nil {
			return err
		}
		local, err := workingCopyOf(c, slug)
		if err != nil {
			return err
		}
		return s.pull(local, slug, theirs.Bytes(), force)
	})
	command.Flags().BoolVar(&force, "force", false, "overwrite edits to ./agentos.yml that were not pushed")
	command.Flags().BoolVar(&show, "print", false, "print the server's file, and leave ./agentos.yml alone")
	return command
}

func (s *session) pull(local workingCopy, slug string, theirs []byte, force bool) error {
	result := pulled{Project: slug, Revision: catalog.Revision(theirs)}
	ours, err := readBounded(projectFile)
	missing := errors.Is(err, fs.ErrNotExist)
	switch agreed := local.agreed(); {
	case err != nil && !missing:
		return err
	case bytes.Equal(ours, theirs):
		s.agree(local, result.Revision)
		return s.print(result, projectFile+" is up to date.")
	case missing || force || catalog.Revision(ours) == agreed:
		if err := replaceFile(projectFile, theirs); err != nil {
			return err
		}
		s.agree(local, result.Revision)
		result.Changed = true
		return s.print(result, fmt.Sprintf("Wrote %s from the project %s.", projectFile, slug))
	case result.Revision == agreed:
		return s.print(result, "The server has nothing new. "+projectFile+" keeps your edits, which are not pushed yet.")
	}
	return domain.Problemf(domain.CodeConflict, "./%s has edits that were not pushed, and the server's file differs", projectFile).
		Then("Compare with `agentos pull --print | diff %s -`. Then merge by hand and `agentos push --force`, or drop your edits with `agentos pull --force`.", projectFile)
}
