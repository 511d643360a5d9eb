package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
)

func (s *session) projectCommands() []*cobra.Command {
	return []*cobra.Command{
		s.initCommand(), s.pushCommand(), s.pullCommand(), s.schemaCommand(), s.skillCommand(),
		group("project", "Create and inspect projects", s.createProjectCommand(), s.listProjectsCommand(), s.showProjectCommand()),
	}
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

func (s *session) initCommand() *cobra.Command {
	var slug string
	command := &cobra.Command{Use: "init", Short: "Write an agentos.yml to start from", Args: arguments, RunE: func(*cobra.Command, []string) error {
		folder, err := os.Getwd()
		if err != nil {
			return err
		}
		name := notInSlug.ReplaceAllString(strings.ToLower(filepath.Base(folder)), "-")
		if slug = cmp.Or(slug, strings.Trim(name, "-")); !catalog.ValidSlug(slug) {
			return domain.Problemf(domain.CodeInvalid, "%q cannot name a project: %s", slug, catalog.SlugRule).Then("Choose one with --project.")
		}
		_, notRepo := os.Stat(".git")
		file, err := os.OpenFile(projectFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			return domain.Problemf(domain.CodeConflict, "./%s exists already", projectFile).Then("Edit it, and send it with: agentos push")
		}
		if err != nil {
			return err
		}
		_, err = file.Write(catalog.Starter(slug, notRepo == nil))
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		return s.print(map[string]string{"project": slug, "file": filepath.Join(folder, projectFile)},
			fmt.Sprintf("Wrote %s for the project %s. Edit it, and send it with: agentos push", projectFile, slug))
	}}
	command.Flags().StringVar(&slug, "project", "", "the project's `SLUG` (default the folder's name)")
	return command
}

func (s *session) schemaCommand() *cobra.Command {
	return &cobra.Command{Use: "schema", Short: "Print the JSON Schema of agentos.yml", Args: arguments, RunE: func(*cobra.Command, []string) error {
		schema := catalog.Schema()
		text, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			return err
		}
		return s.print(schema, string(text))
	}}
}

func (s *session) createProjectCommand() *cobra.Command {
	var name string
	command := s.command("create SLUG", "Create a project with only the built-in agents", func(ctx context.Context, c *connection, args []string) error {
		made, err := client.Post[api.ProjectDetail](ctx, c.Client, "/projects", api.ProjectRequest{Slug: args[0], Name: name})
		if err != nil {
			return err
		}
		return s.print(made, fmt.Sprintf("Created the project %s. Get its file with: agentos pull --project %[1]s", made.Slug))
	})
	command.Flags().StringVar(&name, "name", "", "a `NAME` to show (default the slug)")
	return command
}

func (s *session) listProjectsCommand() *cobra.Command {
	return s.command("list", "List the projects", func(ctx context.Context, c *connection, _ []string) error {
		projects, err := client.Get[store.Page[domain.Project]](ctx, c.Client, "/projects")
		if err != nil {
			return err
		}
		rows := [][]string{{"SLUG", "NAME", "CREATED"}}
		for _, project := range projects.Items {
			rows = append(rows, []string{project.Slug, domain.Headline(project.Name, 60), when(project.CreatedAt)})
		}
		return s.print(projects, table(rows...))
	})
}

func (s *session) showProjectCommand() *cobra.Command {
	command := s.projectCommand("show [SLUG]", "Show what a project has", func(ctx context.Context, c *connection, slug string, _ []string) error {
		p, err := client.Get[api.ProjectDetail](ctx, c.Client, client.Path("projects", slug))
		if err != nil {
			return err
		}
		rows := [][]string{{"Project", p.Slug}, {"Name", domain.Headline(p.Name, 200)}, {"Revision", p.Revision}}
		if p.DailyBudget > 0 {
			rows = append(rows, []string{"Daily budget", p.DailyBudget.String()})
		}
		if limits, _ := json.Marshal(p.Policy); string(limits) != "{}" {
			rows = append(rows, []string{"Policy", string(limits)})
		}
		list := func(title string, names []string) {
			if len(names) > 0 {
				rows = append(rows, []string{title, strings.Join(names, ", ")})
			}
		}
		list("Repositories", p.Repos)
		list("Environments", p.Environments)
		list("MCP servers", p.MCP)
		list("Skills", p.Skills)
		list("Agents", p.Agents)
		list("Templates", p.Templates)
		list("Triggers", p.Triggers)
		list("Automations", p.Automations)
		return s.print(p, strings.Join(append([]string{table(rows...)}, p.Notes...), "\n"))
	})
	command.Args = cobra.MaximumNArgs(1)
	command.PreRunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return command.Flags().Set("project", args[0])
	}
	return command
}
