package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentos/internal/api"
	"agentos/internal/blob"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/repo"
	"agentos/internal/schedule"
)

func (s *session) createTaskCommand() *cobra.Command {
	var (
		request        intake.TaskRequest
		chain          = intake.ChainRequest{Variables: map[string]string{}}
		template, spec string
		files          []string
		follow         bool
		readDone       func() error
		readWhen       func() (*domain.Schedule, error)
	)
	command := s.projectCommand("create NAME", "Put a card on the board, or a template's cards", func(ctx context.Context, c *connection, slug string, args []string) (err error) {
		request.Name, request.Local = strings.Join(args, ""), c.local()
		if request.Schedule, err = readWhen(); err == nil {
			request.Description, err = withSpec(request.Description, spec)
		}
		if err = cmp.Or(err, readDone()); err == nil {
			request.Attachments, err = c.upload(ctx, files)
		}
		var task subject
		switch {
		case err != nil:
		case template != "":
			task, err = s.instantiate(ctx, c, slug, template, chain, request)
		case len(chain.Variables) > 0 || chain.Repo != "":
			err = domain.Problemf(domain.CodeInvalid, "--var and --repo are for a template").Then("Name one with --template. See them with: agentos template list")
		default:
			task, err = ofTask(client.Post[api.TaskState](ctx, c.Client, client.Path("projects", slug, "tasks"), request))
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(s.stderr, header(painterFor(s.stderr), task))
		return s.carryOn(ctx, task, 0, !follow)
	})
	command.Args = func(command *cobra.Command, args []string) error {
		if template != "" && len(args) == 0 {
			return nil
		}
		return arguments(command, args)
	}
	command.Example = `  agentos task create "Draft the release notes" --agent default --gate
  agentos task create "Sum up the inbox" --agent default --cron "0 9 * * 1#1" --timezone Europe/Prague
  agentos task create --template compound-engineer-workflow --var branchName=dark-mode --var feature="A dark mode"`
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&request.Agent, "agent", "", "the agent's `NAME`; without one the card is yours")
	flags.StringVar(&request.Description, "description", "", "what is to be done, as `TEXT`")
	flags.StringVar(&spec, "spec", "", "read that from a `FILE`, or - for standard input")
	attachFlag(flags, &files)
	flags.BoolVar(&request.Gate, "gate", false, "its agent can take it to review, and only you to done")
	flags.StringVar(&template, "template", "", "make the cards of the template with this `NAME`")
	flags.Var(pairs(func(name, value string) { chain.Variables[name] = value }), "var", "one of the template's variables; repeats")
	flags.StringVar(&chain.Repo, "repo", "", "the template's repository, by `PATH`, URL or name (default the project's only one, or else this one)")
	sendingFlags(flags, &request.Sending)
	readWhen = scheduleFlags(flags)
	readDone = doneFlags(flags, &request.Done, "with none, it is done on its agent's word")
	flags.BoolVarP(&follow, "follow", "f", false, "follow it, and exit as run does")
	flags.BoolVar(&request.Draft, "draft", false, "leave it in todo, to be run later")
	limitFlags(flags, &request.Limits, false)
	flags.IntVar(&request.Priority, "priority", 0, "a task with a higher `N` leaves the queue first")
	return command
}

// instantiate starts a template with those parts of a card's request that a chain has too.
func (s *session) instantiate(ctx context.Context, c *connection, slug, name string, chain intake.ChainRequest, card intake.TaskRequest) (subject, error) {
	if card.Agent != "" || card.Gate || card.Schedule != nil {
		return subject{}, domain.Problemf(domain.CodeInvalid, "a template takes no agent, gate or schedule").
			Then("Its steps name their agents and gates. To run it by the clock, add an automation to %s.", projectFile)
	}
	chain.Name, chain.Description, chain.Attachments, chain.Priority = card.Name, card.Description, card.Attachments, card.Priority
	chain.Done, chain.Draft, chain.Limits, chain.Local = card.Done, card.Draft, card.Limits, card.Local
	chain.Sending = card.Sending
	path := client.Path("projects", slug, "templates", name)
	template, err := client.Get[api.Template](ctx, c.Client, path)
	if err != nil {
		return subject{}, err
	}
	if _, outside := repo.FindCheckout(ctx, "."); chain.Repo == "" && template.WantsRepo && template.Repo == "" && outside == nil {
		chain.Repo = "."
	}
	if _, err := os.Stat(chain.Repo); err == nil {
		place := intake.GoalRequest{Repo: chain.Repo}
		if _, err := pin(ctx, &place); err != nil {
			return subject{}, err
		}
		chain.Ref = place.Ref
		if chain.Repo, err = s.reach(ctx, c, place.Repo, place.Ref); err != nil {
			return subject{}, err
		}
	}
	task, err := ofTask(client.Post[api.TaskState](ctx, c.Client, path+"/instantiate", chain))
	if err == nil && template.WantsRepo && len(task.Workspace.Checkouts) == 0 {
		s.notice("Its steps have no repository. To give them one, cancel it and start it with --repo.")
	}
	return task, err
}

func attachFlag(flags *pflag.FlagSet, files *[]string) {
	flags.StringArrayVar(files, "attach", nil, "a `FILE` for its agents to read; repeats")
}

// upload sends files to the server as they are.
func (c *connection) upload(ctx context.Context, paths []string) (attachments []intake.Attach, _ error) {
	for _, path := range paths {
		file, err := os.Open(path)
		if info, _ := file.Stat(); err == nil && info.IsDir() {
			err = cmp.Or(file.Close(), fmt.Errorf("%s is a folder", path))
		} else if err == nil && info.Size() > blob.MaxSize {
			err = cmp.Or(file.Close(), fmt.Errorf("%s is over the limit of 2 GiB", path))
		}
		if err != nil {
			return nil, domain.Problemf(domain.CodeInvalid, "cannot attach it: %v", err).Then("Name a file. Pack a folder in an archive.")
		}
		stored, err := client.Post[api.Uploaded](ctx, c.Client, api.UploadsPath, file) // which closes it
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, intake.Attach{Name: filepath.Base(path), Upload: stored.Upload})
	}
	return attachments, nil
}

// scheduleFlags adds the flags of a schedule, and returns what they come to: nil if none is given.
func scheduleFlags(flags *pflag.FlagSet) func() (*domain.Schedule, error) {
	var when domain.Schedule
	at := flags.String("at", "", "run it at a `TIME` such as \"2030-01-31 18:00\", or after a duration such as 8h")
	flags.StringVar(&when.Cron, "cron", "", "make a card like it in each slot of a cron `LINE`, such as \"0 9 * * 1#1\"")
	flags.StringVar(&when.Timezone, "timezone", "", "the `ZONE` of --cron (default UTC) or --at (default this machine's)")
	flags.StringVar(&when.Missed, "missed", "", "the `POLICY` for slots that pass while no server runs: once (default) or skip")
	flags.StringVar(&when.Overlap, "overlap", "", "the `POLICY` for a slot while the last firing is not over: skip (default), queue or allow")
	return func() (_ *domain.Schedule, err error) {
		if *at != "" {
			when.RunAt, err = parseTime(*at, when.Timezone)
		}
		if when == (domain.Schedule{}) {
			return nil, err
		}
		return &when, err
	}
}

func parseTime(text, timezone string) (at time.Time, err error) {
	zone := time.Local
	if timezone != "" {
		if zone, err = schedule.Zone(timezone); err != nil {
			return at, err
		}
	}
	if at, err = time.ParseInLocation("2006-01-02 15:04", strings.Replace(text, "T", " ", 1), zone); err != nil {
		at, err = parseDeadline(text)
	}
	if err != nil {
		return at, domain.Problemf(domain.CodeInvalid, "%q is not a time", text).Then(`Give one such as "2030-01-31 18:00", 2030-01-31T18:00:00Z or 8h.`)
	}
	return at, nil
}
