package api

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"time"

	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/project/yamldoc"
	"agentos/internal/settings"
	"agentos/internal/store"
)

// ServerSettings is config.yml, laid over the defaults.
type ServerSettings struct {
	Values   settings.Settings `json:"values"`
	Defaults settings.Settings `json:"defaults"`
	Path     string            `json:"path"`
	Problem  string            `json:"problem,omitempty" doc:"What is wrong with the file. The values are then the last that were valid."`
}

// Policies are the two levels that stand above every agent. A list that is absent sets no limit.
type Policies struct {
	Organization domain.Policy `json:"organization"`
	Project      domain.Policy `json:"project"`
}

// ProviderAccount says whether a provider can be called. It never holds the key.
type ProviderAccount struct {
	Name      string    `json:"name"`
	BaseURL   string    `json:"baseUrl"`
	Source    string    `json:"source" enum:"stored,environment,unneeded,none" doc:"Of its key."`
	UpdatedAt time.Time `json:"updatedAt,omitzero" doc:"Of a stored key."`
	Models    []string  `json:"models"`
}

// ProviderKey is the body that stores one.
type ProviderKey struct {
	Key     string `json:"key" writeOnly:"true"`
	BaseURL string `json:"baseUrl,omitempty" doc:"The only address that the key is sent to. Default: the provider's present one."`
}

// NamedProvider is the input of a route about one provider.
type NamedProvider struct {
	Name string `path:"name" pattern:"^[a-z0-9-]{1,40}$"`
}

func (s *Server) settingsRoutes() {
	route(s, operation(http.MethodGet, "/settings", "getSettings", "Show the server's settings"), func(context.Context, *struct{}) (ServerSettings, error) {
		return s.settings(), nil
	})
	route(s, operation(http.MethodPatch, "/settings", "patchSettings", "Change the server's settings, with effect at once"), s.patchSettings)
	route(s, operation(http.MethodGet, "/settings/execution-targets", "listTargets", "List the targets and workers, and try each"), s.targets)
	route(s, operation(http.MethodGet, "/settings/backends", "listBackends", "List the backends, and whether the server has each one's harness"), func(context.Context, *struct{}) (store.Page[intake.BackendState], error) {
		return all(s.Intake.BackendStates(), nil)
	})
	route(s, operation(http.MethodGet, "/settings/policies", "getPolicies", "Show the organization's policy, and a project's below it"), func(ctx context.Context, in *OfProject) (Policies, error) {
		current, err := s.Projects.Current(ctx, in.Project)
		if err != nil {
			return Policies{}, err
		}
		return Policies{Organization: s.Intake.Issuer.Organization(), Project: current.Policy}, nil
	})
	route(s, operation(http.MethodGet, "/settings/providers", "listProviders", "List the model providers, and where each one's key comes from"), func(context.Context, *struct{}) (store.Page[ProviderAccount], error) {
		return all(s.accounts())
	})
	set := operation(http.MethodPut, "/settings/providers/{name}", "setProviderKey", "Store a provider's key, encrypted")
	set.Description = "Safe to repeat. An Idempotency-Key is ignored, since its record would be a hash of the key."
	route(s, set, func(ctx context.Context, in *struct {
		NamedProvider
		Body ProviderKey
	}) (ProviderAccount, error) {
		return s.account(in.Name, s.Intake.StoreKey(ctx, in.Name, in.Body.BaseURL, in.Body.Key))
	})
	route(s, operation(http.MethodDelete, "/settings/providers/{name}", "deleteProviderKey", "Forget a provider's stored key"), func(ctx context.Context, in *NamedProvider) (ProviderAccount, error) {
		_, err := s.once(ctx, func() (string, error) { return in.Name, s.Intake.Stored.Delete(ctx, in.Name) })
		return s.account(in.Name, err)
	})
}

func (s *Server) settings() ServerSettings {
	file := s.Intake.Settings
	values, err := file.Read()
	view := ServerSettings{Values: values, Defaults: file.Defaults(), Path: file.Path()}
	if err != nil {
		view.Problem = s.Redactor.String(err.Error())
	}
	return view
}

func (s *Server) patchSettings(ctx context.Context, in *struct {
	Body map[string]any `doc:"A JSON merge patch of the values. null returns a key to its default."`
}) (ServerSettings, error) {
	err := s.Intake.Settings.Edit(func(content []byte) ([]byte, error) {
		content, err := yamldoc.Merge("config.yml", content, in.Body)
		if err == nil && !bytes.Equal(s.Redactor.Bytes(content), content) {
			err = domain.Problemf(domain.CodeInvalid, "the settings would hold a secret").Then("Store a provider's key with: agentos provider set NAME")
		}
		return content, err
	})
	if err == nil {
		// More sandboxes may start now, too.
		err = s.Store.Signal(ctx, store.TopicSettings, store.TopicWork)
	}
	return s.settings(), err
}

func (s *Server) accounts() ([]ProviderAccount, error) {
	providers, err := s.Intake.Providers(nil)
	accounts := make([]ProviderAccount, len(providers))
	for i, p := range providers {
		account := ProviderAccount{Name: p.Name, BaseURL: p.BaseURL, Source: "environment", Models: append([]string{}, p.Models.Names()...)}
		switch stored, found := s.Intake.Stored.Get(p.Name); {
		case found && stored.BaseURL == p.BaseURL:
			account.Source, account.UpdatedAt = "stored", stored.UpdatedAt
		case p.KeyVariable == "":
			account.Source = "unneeded"
		case p.Account == "":
			account.Source = "none"
		}
		accounts[i] = account
	}
	return accounts, err
}

// account returns a provider after a change, unless that failed.
func (s *Server) account(name string, failure error) (ProviderAccount, error) {
	accounts, err := s.accounts()
	for _, account := range accounts {
		if account.Name == name {
			return account, failure
		}
	}
	return ProviderAccount{Name: name, Source: "none", Models: []string{}}, cmp.Or(failure, err)
}
