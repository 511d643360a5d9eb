package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dustin/go-humanize"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/retain"
	"agentos/internal/store"
)

func (s *session) dataCommands() []*cobra.Command {
	return []*cobra.Command{s.backupCommand(), s.restoreCommand(), s.pruneCommand(), s.holdCommand()}
}

func (s *session) pruneCommand() *cobra.Command {
	var request api.Pruning
	command := s.command("prune", "Remove what retention no longer keeps now, as the server does by itself", func(ctx context.Context, c *connection, _ []string) error {
		removed, err := client.Post[retain.Removed](ctx, c.Client, "/server/prune", request)
		if err != nil {
			return err
		}
		return s.print(removed, fmt.Sprintf("%s %s: %s whole, the text of %s, %s and %s.", map[bool]string{false: "Removed", true: "Would remove"}[request.DryRun],
			humanize.IBytes(uint64(removed.Bytes)), domain.Count(removed.Deleted, "run"), domain.Count(int(removed.Events), "event"),
			domain.Count(removed.Blobs, "stored file"), domain.Count(removed.Refs, "commit")))
	})
	days := func(name string, into **int, usage string) {
		command.Flags().Var(optional[int]{into, "N", strconv.Atoi}, name, usage+" (default the setting)")
	}
	days("log-days", &request.LogDays, "keep agents' logs for `N` days after a run's end")
	days("evidence-days", &request.EvidenceDays, "keep checks' logs, and so proofs, for `N` days")
	days("run-days", &request.RunDays, "keep the run itself for `N` days, or for as long as either of those")
	command.Flags().BoolVar(&request.DryRun, "dry-run", false, "only say what would go")
	return command
}

func (s *session) holdCommand() *cobra.Command {
	var request api.HoldRequest
	place := s.command("place [ID]", "Keep all of a goal, a task or a project from being pruned or deleted", func(ctx context.Context, c *connection, args []string) error {
		request.Subject = cmp.Or(args...)
		hold, err := client.Post[domain.Hold](ctx, c.Client, "/holds", request)
		if err != nil {
			return err
		}
		return s.print(hold, "There is a legal hold on "+covered(hold)+". End it with: agentos hold release "+hold.ID)
	})
	place.Example = `  agentos hold place g-k3m7x2qab4zt --reason "Incident 42"
  agentos hold place --project acme --reason "Audit of 2027"`
	place.Flags().StringVar(&request.Reason, "reason", "", "the `TEXT` that says what it is for")
	place.Flags().StringVar(&request.Project, "project", "", "in place of an ID, hold the whole project with this `SLUG`")
	release := s.command("release HOLD", "End a hold; its record stays", func(ctx context.Context, c *connection, args []string) error {
		hold, err := client.Post[domain.Hold](ctx, c.Client, client.Path("holds", args[0], "release"), nil)
		if err != nil {
			return err
		}
		return s.print(hold, "The hold on "+covered(hold)+" is released. Retention applies again, unless another hold does.")
	})
	return group("hold", "Place, list and release legal holds", place, s.listHoldsCommand(), release)
}

func (s *session) listHoldsCommand() *cobra.Command {
	var filter api.HoldFilter
	command := s.command("list [ID]", "List the holds in force, or those that cover a goal or a task", func(ctx context.Context, c *connection, args []string) error {
		query := url.Values{
			"subject": {cmp.Or(args...)}, "project": {filter.Project}, "released": {strconv.FormatBool(filter.Released)}, "cursor": {filter.Cursor}, "limit": {"500"},
		}
		page, err := client.Get[store.Page[domain.Hold]](ctx, c.Client, "/holds?"+query.Encode())
		if err != nil {
			return err
		}
		return printPage(s, page, "No holds.", []string{"ID", "ON", "PLACED", "RELEASED", "REASON"}, func(hold domain.Hold) []string {
			released := ""
			if hold.Released() {
				released = when(hold.ReleasedAt) + " by " + hold.ReleasedBy
			}
			return []string{hold.ID, covered(hold), when(hold.CreatedAt) + " by " + hold.By, released, domain.Headline(hold.Reason, 80)}
		})
	})
	command.Flags().StringVar(&filter.Project, "project", "", "only those in the project with this `SLUG` (default all)")
	command.Flags().BoolVar(&filter.Released, "released", false, "also those that were released")
	command.Flags().StringVar(&filter.Cursor, "cursor", "", "go on from the page that printed this `CURSOR`")
	return command
}

func covered(hold domain.Hold) string { return cmp.Or(hold.SubjectID, "the project "+hold.Project) }
