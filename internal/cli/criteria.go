package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/project/yamldoc"
)

// criteriaFile is what --criteria reads.
type criteriaFile struct {
	Criteria []domain.Assertion `json:"criteria" aka:"checks done definitionOfDone" required:"true"`
}

func readCriteria(path string) ([]domain.Assertion, error) {
	text, err := readText(path, "--criteria")
	if err != nil {
		return nil, err
	}
	var file criteriaFile
	doc, err := yamldoc.Parse(path, []byte(text))
	if err == nil {
		if doc.Decode(&file); len(file.Criteria) == 0 {
			doc.Fault(yamldoc.Path{"criteria"}, "lists no criterion")
		}
		err = doc.Err()
	}
	if problem, public := errors.AsType[*domain.Problem](err); public {
		problem.Next = "Mend the file. docs/criteria.md has an example."
	}
	return file.Criteria, err
}

func (s *session) waiveCommand() *cobra.Command {
	var request api.Waive
	var lasts time.Duration
	command := s.command("waive ID CRITERION REASON", "Let a goal complete without one of its criteria", func(ctx context.Context, c *connection, args []string) error {
		request.Reason, request.For = args[2], domain.Duration(lasts)
		goal, err := ofGoal(client.Post[api.GoalState](ctx, c.Client, pathOf(args[0], "criteria", args[1], "waive"), request))
		if err != nil {
			return err
		}
		return s.show(goal)
	})
	command.Flags().StringVar((*string)(&request.Scope), "scope", string(domain.ThisResult), "result, for the latest work alone, or goal, for any")
	command.Flags().DurationVar(&lasts, "for", api.WaiverLasts, "how long the waiver holds")
	return command
}
