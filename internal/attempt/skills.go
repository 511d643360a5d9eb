package attempt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"agentos/internal/domain"
)

// writeSkill writes a skill's folder, in the SKILL.md form that the harnesses share.
func (w *working) writeSkill(ctx context.Context, skill domain.Skill, dir string) error {
	body := skill.Body
	if skill.Kind == domain.SkillFile {
		file, content, err := w.Files.Open(ctx, w.job.State.Run.Project, skill.FilePath)
		if problem, missing := errors.AsType[*domain.Problem](err); missing {
			return domain.Problemf(problem.Code, "the skill %s needs its file: %s", skill.Slug, problem.Message).Then("Upload it with: agentos files put")
		}
		if err != nil {
			return err
		}
		defer content.Close()
		if err := w.sandbox.WriteFile(ctx, path.Join(dir, file.Name), 0o755, content); err != nil || file.Name == "SKILL.md" {
			return err
		}
		body += "\n\nThis skill's file is " + path.Join(dir, file.Name) + ". Read it or run it."
	}
	description, err := json.Marshal(cmp.Or(skill.Description, skill.Name, domain.Headline(body, 200))) // a JSON string is a YAML one
	if err != nil {
		return err
	}
	text := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n", skill.Slug, description, strings.TrimSpace(body))
	return w.sandbox.WriteFile(ctx, path.Join(dir, "SKILL.md"), 0o644, strings.NewReader(text))
}
