package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/repo"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// loginFile names, in the home, the server that commands go to in place of this machine's own.
const loginFile = "login.json"

type login struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// loggedIn returns nil if the operator has not logged in anywhere.
func loggedIn(dir home.Home) (*connection, error) {
	content, err := secret.Disk(dir).Read(loginFile)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	var to login
	if err != nil || json.Unmarshal(content, &to) != nil {
		return nil, domain.Problemf(domain.CodeSettings, "%s cannot be read", dir.Path(loginFile)).Then("Run: agentos login URL, or: agentos logout")
	}
	return &connection{Client: client.Client{URL: to.URL, Token: to.Token}, distant: true}, nil
}

func (s *session) loginCommand() *cobra.Command {
	var insecure bool
	command := &cobra.Command{Use: "login URL", Short: "Send all commands to a server on another machine", Args: arguments, RunE: func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		dir, err := home.Find()
		if err != nil {
			return err
		}
		var to login
		if to.URL, err = serverAddress(args[0], insecure); err != nil {
			return err
		}
		if isTerminal(os.Stdin) {
			s.notice("Paste a token. On the server, make one with: agentos token create --name laptop")
		}
		if to.Token, err = s.secretValue(ctx); err != nil {
			return err
		}
		to.Token = strings.TrimSpace(to.Token)
		if _, err := client.Get[struct{}](ctx, client.Client{URL: to.URL, Token: to.Token}, "/settings/budgets"); err != nil {
			return err
		}
		content, _ := json.Marshal(to) // it is strings
		if err := errors.Join(dir.Make(), secret.Disk(dir).Write(loginFile, content, true)); err != nil {
			return err
		}
		if os.Getenv("AGENTOS_URL") != "" {
			s.notice("AGENTOS_URL is set, and comes before this.")
		}
		return s.print(map[string]string{"url": to.URL}, "Commands now go to "+to.URL+". To use this machine again: agentos logout")
	}}
	command.Long = "Read a token from standard input, try it, and keep it. From then on run uploads your commits, and checkout brings the result back."
	command.Example = "  ssh agentos.example.com sudo -u agentos AGENTOS_HOME=/var/lib/agentos agentos token create --name laptop |\n    agentos login agentos.example.com"
	insecureFlag(command.Flags(), &insecure)
	return command
}

func (s *session) logoutCommand() *cobra.Command {
	return &cobra.Command{Use: "logout", Short: "Forget the server that login named, and its token", Args: arguments, RunE: func(*cobra.Command, []string) error {
		dir, err := home.Find()
		if err == nil {
			err = secret.Disk(dir).Remove(loginFile)
		}
		if err != nil {
			return err
		}
		return s.print(api.Done{OK: true}, "Commands go to this machine's own server. A token stays valid until it is revoked.")
	}}
}

// reach returns what the server is to call the repository at path. One that cannot read it is sent the commit first.
func (s *session) reach(ctx context.Context, c *connection, path, commit string) (source string, _ error) {
	if !c.distant {
		return path, nil
	}
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	source = repo.UploadSource(host, path)
	route, checkout := api.BundlesPath+"?source="+url.QueryEscape(source), repo.Checkout{Path: path}
	held, err := client.Get[store.Page[string]](ctx, c.Client, route)
	if err != nil {
		return "", err
	}
	have, err := checkout.Nearest(ctx, commit, held.Items)
	if err != nil {
		return "", domain.Problemf(domain.CodeRepository, "cannot read the commit %s in %s: %v", domain.Short(commit), path, err).
			Then("If it is a submodule, run: git submodule update --init --recursive")
	}
	if have != commit {
		s.notice("Uploading %s at %s.", filepath.Base(path), domain.Short(commit))
		if err := workspace.Pipe(func(w io.Writer) error {
			return checkout.Bundle(ctx, commit, have, w)
		}, func(bundle io.Reader) error {
			_, err := client.Post[api.Bundled](ctx, c.Client, route, io.NopCloser(bundle))
			return err
		}); err != nil {
			return "", err
		}
	}
	submodules, err := checkout.Submodules(ctx, commit)
	for within, commit := range submodules {
		if err == nil {
			_, err = s.reach(ctx, c, filepath.Join(path, within), commit)
		}
	}
	return source, err
}

func (s *session) moveCommand() *cobra.Command {
	command := &cobra.Command{Use: "move", Short: "Move this machine's state to PostgreSQL, or to a cluster", Args: arguments, RunE: func(command *cobra.Command, _ []string) error {
		options, err := stateOptions()
		if err != nil {
			return err
		}
		options.Logs = Logs{Log: s.stderr}
		steps, err := s.Move(command.Context(), options)
		if err != nil {
			return err
		}
		return s.print(map[string][]string{"done": steps}, strings.Join(steps, "\n")+"\nStart the server with the same variables.")
	}}
	command.Long = `Copy the SQLite database to the empty one in AGENTOS_DATABASE_URL. With AGENTOS_BLOBS_URL and
AGENTOS_CLUSTER_KEY, also share the blobs, commits, secrets, keys and settings, so that other nodes can join.
Stop the server first. It is safe to repeat.`
	return command
}
