package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (s *session) settingsCommand() *cobra.Command {
	show := s.command("show", "Print the settings in effect, defaults included", func(ctx context.Context, c *connection, _ []string) error {
		current, err := client.Get[map[string]any](ctx, c.Client, "/settings")
		if err != nil {
			return err
		}
		if problem, broken := current["problem"]; broken {
			s.notice("These are the last valid settings, as %s", problem)
		}
		values, _ := json.Marshal(current["values"]) // they came as JSON
		var tree any
		if err := yaml.Unmarshal(values, &tree); err != nil { // which keeps whole numbers whole
			return err
		}
		text, err := yaml.Dump(tree, yaml.WithIndent(2))
		return cmp.Or(err, s.print(current, fmt.Sprintf("# %s\n%s", current["path"], strings.TrimSpace(string(text)))))
	})
	patch := func(ctx context.Context, c *connection, key string, value any) error {
		for _, step := range slices.Backward(strings.Split(key, ".")) {
			value = map[string]any{step: value}
		}
		current, err := client.Call[json.RawMessage](ctx, c.Client, http.MethodPatch, "/settings", value)
		if err != nil {
			return err
		}
		return s.print(current, "The change is in effect.")
	}
	set := s.command("set KEY VALUE", "Change one setting; the value is YAML", func(ctx context.Context, c *connection, args []string) error {
		var value any
		if err := yaml.Unmarshal([]byte(args[1]), &value); err != nil {
			return domain.Problemf(domain.CodeInvalid, "the value is not YAML: %v", err).Then("Write a list as '[a, b]', and keys as '{a: 1}'.")
		}
		return patch(ctx, c, args[0], value)
	})
	set.Example = `  agentos settings set dailyBudget 50
  agentos settings set retention.logDays 7
  agentos settings set prices '{gpt-5.5: {input: 3, output: 15}}'`
	unset := s.command("unset KEY", "Return one setting to its default", func(ctx context.Context, c *connection, args []string) error {
		return patch(ctx, c, args[0], nil)
	})
	return group("settings", "Show and change the server's settings", show, set, unset)
}

func (s *session) providerCommand() *cobra.Command {
	const route = "/settings/providers"
	list := s.command("list", "List the model providers, and where each one's key comes from", func(ctx context.Context, c *connection, _ []string) error {
		accounts, err := client.Get[store.Page[api.ProviderAccount]](ctx, c.Client, route)
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "ADDRESS", "KEY"}}
		for _, account := range accounts.Items {
			rows = append(rows, []string{account.Name, account.BaseURL, account.Source})
			if variable := strings.ToUpper(account.Name) + "_API_KEY"; account.Source == "none" && c.local()[variable] != "" {
				s.notice("Your %s serves only the work that you file by command. For the app, webhooks and schedules, store it: agentos provider set %s", variable, account.Name)
			}
		}
		return s.print(accounts, table(rows...))
	})
	var key api.ProviderKey
	set := s.command("set NAME", "Store a provider's key, encrypted, with the key on stdin", func(ctx context.Context, c *connection, args []string) (err error) {
		if key.Key, err = s.secretValue(ctx); err != nil {
			return err
		}
		account, err := client.Call[api.ProviderAccount](ctx, c.Client, http.MethodPut, route+client.Path(args[0]), key)
		if err != nil {
			return err
		}
		return s.print(account, "The key is stored, and will be sent only to "+account.BaseURL)
	})
	set.Args = func(command *cobra.Command, args []string) error {
		if len(args) > 1 {
			return errValueAsArgument
		}
		return arguments(command, args)
	}
	set.Flags().StringVar(&key.BaseURL, "base-url", "", "the `URL` that the key is for (default the provider's present one)")
	remove := s.command("delete NAME", "Forget a provider's stored key", func(ctx context.Context, c *connection, args []string) error {
		account, err := client.Call[api.ProviderAccount](ctx, c.Client, http.MethodDelete, route+client.Path(args[0]), nil)
		if err != nil {
			return err
		}
		return s.print(account, "The key is forgotten.")
	})
	return group("provider", "Manage the keys of model providers", list, set, remove)
}
