package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/store"
)

func (s *session) secretCommands() []*cobra.Command {
	list := s.collectionCommand("list", "List the secrets, without their values", "secrets", func(ctx context.Context, c *connection, route string, _ []string) error {
		secrets, err := client.Get[store.Page[secret.Ref]](ctx, c.Client, route)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "KEPT", "PURPOSE", "VERSION", "SET"}}
		for _, ref := range secrets.Items {
			rows = append(rows, []string{ref.Name, ref.ProviderRef, ref.Purpose, strconv.FormatInt(ref.Version, 10), when(ref.UpdatedAt)})
		}
		return s.print(secrets, table(rows...))
	})
	remove := s.collectionCommand("delete NAME", "Delete a secret", "secrets", func(ctx context.Context, c *connection, route string, args []string) error {
		done, err := client.Call[api.Done](ctx, c.Client, http.MethodDelete, route+client.Path(args[0]), nil)
		if err != nil {
			return err
		}
		return s.print(done, "The secret is deleted.")
	})
	return []*cobra.Command{group("secret", "Manage a project's credentials", s.secretSetCommand(), list, remove)}
}

var errValueAsArgument = domain.Problemf(domain.CodeInvalid, "a value is never taken as an argument, where shell history and other users would see it").
	Then("Give only the name, and pipe the value in or type it when asked.")

func (s *session) secretSetCommand() *cobra.Command {
	var setting secret.Setting
	var variable, file, google string
	command := s.collectionCommand("set NAME", "Set or rotate a secret, with its value on stdin", "secrets", func(ctx context.Context, c *connection, route string, args []string) (err error) {
		switch {
		case variable != "":
			setting.ProviderRef = secret.FromEnv + variable
		case google != "":
			setting.ProviderRef = secret.FromGoogle + google
		case file != "":
			if c.home != "" { // the server is on this machine
				file, err = filepath.Abs(file)
			}
			setting.ProviderRef = secret.FromFile + file
		default:
			setting.Value, err = s.secretValue(ctx)
		}
		if err != nil {
			return err
		}
		ref, err := client.Call[secret.Ref](ctx, c.Client, http.MethodPut, route+client.Path(args[0]), setting)
		if err != nil {
			return err
		}
		return s.print(ref, fmt.Sprintf("The secret %s of the project %s is set (version %d).", ref.Name, ref.Project, ref.Version))
	})
	command.Example = `  gh auth token | agentos secret set github-token
  agentos secret set deploy-key <key.pem
  agentos secret set front-token --from-google projects/acme/secrets/front`
	// The usual refusal would quote the extra argument, which here is likely the value.
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) > 1 || len(args) == 1 && strings.Contains(args[0], "=") {
			return errValueAsArgument
		}
		if references := slices.DeleteFunc([]string{variable, file, google}, func(flag string) bool { return flag == "" }); len(references) > 1 {
			return errors.New("give only one of --from-env, --from-file and --from-google")
		}
		return arguments(command, args)
	}
	flags := command.Flags()
	flags.StringVar(&variable, "from-env", "", "store no value: read the server's variable `VAR` at each use")
	flags.StringVar(&file, "from-file", "", "store no value: read the server's file `PATH` at each use")
	flags.StringVar(&google, "from-google", "", "store no value: read `NAME`, such as projects/P/secrets/S, from Google Secret Manager at each use")
	flags.StringVar(&setting.Purpose, "purpose", "", "a `LABEL`: mcp, repo, env or webhook")
	return command
}

// secretValue reads stdin, and gives way to Ctrl-C while it waits.
func (s *session) secretValue(ctx context.Context) (string, error) {
	read := func() (string, error) { return secret.ReadValue(os.Stdin) }
	if isTerminal(os.Stdin) {
		before, err := term.MakeRaw(int(os.Stdin.Fd()))
		if err != nil {
			return "", err
		}
		defer term.Restore(int(os.Stdin.Fd()), before) //nolint:errcheck // fails only if the terminal is gone
		read = s.hiddenValue
	}
	var value string
	done := make(chan error, 1)
	go func() { // if ctx ends first, this ends with the process
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		return value, cmp.Or(err, secret.CheckText(value))
	}
}

// hiddenValue asks on a raw terminal. It takes a pasted value whole, so that no later
// line of a key is left for the shell to run.
func (s *session) hiddenValue() (string, error) {
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, s.stderr}, "")
	terminal.SetBracketedPasteMode(true)
	defer terminal.SetBracketedPasteMode(false)
	var value strings.Builder
	for prompt := "Value (not shown): "; ; prompt = "" {
		line, err := terminal.ReadPassword(prompt)
		value.WriteString(line)
		switch {
		case errors.Is(err, term.ErrPasteIndicator):
			value.WriteString("\n")
		case errors.Is(err, io.EOF): // Ctrl-C or Ctrl-D
			return "", exit(exitInterrupted)
		case len(line) >= maxTypedLine:
			return "", domain.Problemf(domain.CodeInvalid, "the value is too long to type or paste").Then("Pipe it in.")
		default:
			return strings.TrimSuffix(value.String(), "\n"), err
		}
	}
}

// maxTypedLine is where package term drops the rest of a line.
const maxTypedLine = 4096
