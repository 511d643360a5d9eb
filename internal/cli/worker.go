package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/store"
)

// WorkOptions configure a worker.
type WorkOptions struct {
	Home  home.Home
	URLs  []string
	Token string
	// Name, unless it is empty, must be that of the token's worker.
	Name string
	// Offer has what the operator says. Capacity may be zero.
	Offer domain.Offer
	Drain time.Duration
	Logs
}

// Logs says where a server or a worker logs, and how.
type Logs struct {
	Log  io.Writer
	JSON bool
}

func (s *session) machineCommands() []*cobra.Command {
	return []*cobra.Command{s.workerCommand(), group("target", "See where sandboxes can run", s.listTargetsCommand()), s.loginCommand(), s.logoutCommand(), s.moveCommand()}
}

func (s *session) workerCommand() *cobra.Command {
	var (
		options   WorkOptions
		tokenFile string
		insecure  bool
		price     *domain.Money
	)
	command := &cobra.Command{Use: "worker [URL...]", Short: "Run sandboxes on this machine for a server elsewhere", RunE: func(command *cobra.Command, args []string) error {
		dir, err := home.Find()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			args = strings.Fields(os.Getenv("AGENTOS_URL"))
		}
		if len(args) == 0 {
			return domain.Problemf(domain.CodeInvalid, "the worker has no server").Then("Give its URL, as an argument or as AGENTOS_URL.")
		}
		for _, address := range args {
			if address, err = serverAddress(address, insecure); err != nil {
				return err
			}
			options.URLs = append(options.URLs, address)
		}
		token := os.Getenv("AGENTOS_TOKEN")
		if tokenFile != "" {
			if token, err = readText(tokenFile, "--token-file"); err != nil {
				return err
			}
		}
		if options.Token = strings.TrimSpace(token); options.Token == "" {
			return domain.Problemf(domain.CodeInvalid, "the worker has no token").
				Then("On the server, run: agentos token create --worker NAME\nGive what it prints by --token-file or AGENTOS_TOKEN.")
		}
		options.Home, options.Logs, options.Offer.PerHour = home.Home(dir.Path("worker")), Logs{s.stderr, s.json}, *cmp.Or(price, new(domain.Money))
		return s.Work(command.Context(), options)
	}}
	command.Long = `Dial out to a server, and run its sandboxes here. Its URL defaults to AGENTOS_URL, and several are nodes of one cluster.
On a signal it takes no more work, and exits once what runs here has finished or is saved. With --json it logs JSON.`
	command.Example = "  agentos worker https://agentos.example.com --token-file worker.token --label gpu"
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Name, "name", "", "its `NAME`, so that another worker's token is refused (default the token's)")
	flags.StringVar(&tokenFile, "token-file", "", "read its token from a `FILE` (default the variable AGENTOS_TOKEN)")
	flags.IntVar(&options.Offer.Capacity, "capacity", 0, "take `N` attempts at a time (default by this machine's memory)")
	flags.StringArrayVar(&options.Offer.Labels, "label", nil, "a `WORD` that --target can choose it by; repeats")
	flags.StringVar(&options.Offer.Region, "region", "", "the `NAME` of where it is, for policies on regions")
	flags.Var(optional[domain.Money]{&price, "USD", parseDollars}, "price", "what an hour of one sandbox costs, which budgets pay")
	flags.BoolVar(&options.Offer.Cloud, "cloud", false, "count as a cloud runner, which local-only work stays off")
	flags.DurationVar(&options.Drain, "drain", 30*time.Second, "on a signal, how long attempts may finish before they move")
	insecureFlag(flags, &insecure)
	return command
}

func insecureFlag(flags *pflag.FlagSet, insecure *bool) {
	flags.BoolVar(insecure, "insecure", false, "allow plain HTTP to another machine, on a network that you trust")
}

// serverAddress keeps a token from crossing a network in the clear by mistake.
func serverAddress(text string, insecure bool) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, valid := domain.WebAddress(text)
	switch {
	case !valid || address.RawQuery+address.Fragment != "":
		return "", domain.Problemf(domain.CodeInvalid, "that is not a server's address").Then("Give one such as https://agentos.example.com.")
	case address.Scheme == "http" && !insecure && !api.Loopback(text):
		return "", domain.Problemf(domain.CodeInvalid, "%s is plain HTTP, which would show the token and your code to the network", address.Host).
			Then("Use https://, or an SSH tunnel to localhost. On a network that you trust, add --insecure.")
	}
	return strings.TrimSuffix(address.String(), "/"), nil
}

func (s *session) listTargetsCommand() *cobra.Command {
	return s.command("list", "List the targets and workers, and try each", func(ctx context.Context, c *connection, _ []string) error {
		targets, err := client.Get[store.Page[api.TargetStatus]](ctx, c.Client, "/settings/execution-targets")
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "KIND", "STATE", "RUNNING", "LABELS", "DETAIL"}}
		for _, t := range targets.Items {
			running, about := fmt.Sprint(t.Running), []string{t.Detail}
			if t.Capacity > 0 {
				running += fmt.Sprint(" of ", t.Capacity)
			}
			if len(t.Tools) > 0 {
				about = append(about, "with "+strings.Join(t.Tools, " "))
			}
			if t.Region != "" {
				about = append(about, "in "+t.Region)
			}
			if t.PerHour > 0 {
				about = append(about, t.PerHour.String()+" an hour")
			}
			if t.State == "offline" && !t.SeenAt.IsZero() {
				about = append(about, "last seen "+when(t.SeenAt))
			}
			rows = append(rows, []string{t.Name, t.Kind, t.State, running, strings.Join(t.Labels, ","), strings.Join(about, ", ")})
		}
		return s.print(targets, table(rows...))
	})
}
