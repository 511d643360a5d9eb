package attempt

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
		if err := w.sandbox.WriteFile(ctx, path.Join(dir, file.Name), 0o755, asSkill(file.Name, content)); err != nil || file.Name == "SKILL.md" {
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

// asSkill undoes what an editor does to a SKILL.md or a script. After a byte-order mark or before a
// carriage return, no harness finds the front matter and no kernel the interpreter. Other files pass as they are.
func asSkill(name string, content io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(content, 1<<20)
	whole, err := buffered.Peek(buffered.Size())
	switch text := domain.SavedText(whole); {
	case err != nil && !errors.Is(err, io.EOF):
		return failing{err}
	case err != nil && domain.IsText(text) && (name == "SKILL.md" || strings.HasPrefix(text, "#!")):
		return strings.NewReader(text)
	}
	return buffered
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
