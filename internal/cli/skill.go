package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (s *session) skillCommand() *cobra.Command {
	var request api.SkillRequest
	var prompt func() (*string, error)
	create := s.projectCommand("create NAME", "Add a skill to the project", func(ctx context.Context, c *connection, slug string, args []string) error {
		body, err := prompt()
		switch {
		case err != nil:
			return err
		case body != nil:
			request.Body = *body
		case request.FilePath == "":
			return domain.Problemf(domain.CodeInvalid, "the skill is empty").Then("Give --prompt, --prompt-file or --path.")
		}
		request.Slug = args[0]
		return s.editProject(ctx, c, http.MethodPost, client.Path("projects", slug, "skills"), request)
	})
	prompt = promptFlags(create.Flags(), "its instructions")
	create.Flags().StringVar(&request.FilePath, "path", "", "make a file skill of this `PATH` among the project's files")
	create.Flags().StringVar(&request.Name, "title", "", "a `TITLE` to show")
	create.Flags().StringVar(&request.Description, "description", "", "`TEXT` that tells an agent when to use it")

	list := s.projectCommand("list", "List the project's skills", func(ctx context.Context, c *connection, slug string, _ []string) error {
		skills, err := client.Get[store.Page[domain.Skill]](ctx, c.Client, client.Path("projects", slug, "skills"))
		if err != nil {
			return err
		}
		rows := [][]string{{"NAME", "KIND", "DESCRIPTION"}}
		for _, skill := range skills.Items {
			rows = append(rows, []string{skill.Slug, string(skill.Kind), domain.Headline(skill.Description, 100)})
		}
		return s.print(skills, table(rows...))
	})
	remove := s.projectCommand("delete NAME", "Delete a skill, or reset a built-in one", func(ctx context.Context, c *connection, slug string, args []string) error {
		return s.editProject(ctx, c, http.MethodDelete, client.Path("projects", slug, "skills", args[0]), nil)
	})
	return group("skill", "Manage instructions and scripts that agents can use", create, list, remove)
}
