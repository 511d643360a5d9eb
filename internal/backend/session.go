package backend

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"agentos/internal/domain"
	"agentos/internal/link"
)

// NearCap is the message that tells an agent to wrap up. It is not worth a turn of its own.
const NearCap = "AgentOS: the budget for this work is nearly used up. Leave the files in their best working state now, and finish."

// ModelEnv returns the variables that point the clients of every API at the model door.
func ModelEnv(address, token string) []string {
	return []string{"ANTHROPIC_BASE_URL=" + address, "ANTHROPIC_API_KEY=" + token, "OPENAI_BASE_URL=" + address + "/v1", "OPENAI_API_KEY=" + token}
}

// Getenv returns a variable of Env.
func (s Session) Getenv(name string) string {
	for _, entry := range slices.Backward(s.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// WithCompanions returns the PATH variable with the harness's companions at its end.
func (s Session) WithCompanions() string { return "PATH=" + s.Getenv("PATH") + ":" + path.Dir(Harness) }

// OwnPath is for a backend's own commands. The agent's PATH may lead into the checkout.
const OwnPath = "PATH=/usr/bin:/bin"

// Shell runs a script of the backend's own in the checkout, and returns the start of what it printed.
// Its exit status is ignored.
func (s Session) Shell(ctx context.Context, script string, args ...string) (string, error) {
	printed := s.Log.Capture(2 << 20)
	_, err := s.Sandbox.Run(ctx, link.Command{Args: append([]string{"/bin/sh", "-c", script, "sh"}, args...), Env: []string{OwnPath}, Dir: s.Dir, Stdout: printed})
	return strings.TrimSpace(string(printed.Bytes())), err
}

// WriteTOML puts a harness's settings in the sandbox.
func (s Session) WriteTOML(ctx context.Context, file string, settings map[string]any) error {
	text, err := toml.Marshal(settings)
	if err != nil {
		return err
	}
	return s.Sandbox.WriteFile(ctx, file, 0o600, bytes.NewReader(text))
}

// Instructions returns System, and after it the first of those files in the checkout that is there.
// Harnesses load such a file only from a folder that they trust, and then load its settings and hooks too.
func (s Session) Instructions(ctx context.Context, files ...string) (string, error) {
	if s.Wary {
		return s.System, nil
	}
	const first = `for file; do if [ -f "$file" ]; then printf '# From %s in the repository\n\n' "$file"; exec head -c 65536 "$file"; fi; done`
	text, err := s.Shell(ctx, first, files...)
	return strings.TrimSpace(s.System + "\n\n" + strings.ToValidUTF8(text, "")), err
}

// SkillList tells of the skills in a folder, for a harness that does not. It is empty if there are none.
func (s Session) SkillList(ctx context.Context, dir string) (string, error) {
	list, err := s.Shell(ctx, `grep -s -H -m 1 '^description:' "$1"/*/SKILL.md`, dir)
	if list == "" {
		return "", err
	}
	return "\n\n# Skills\n\nWhen one of these fits the work, read its file and follow it.\n\n" + strings.ReplaceAll(list, ":description:", ":"), err
}

// NoteCall records a tool call. input is a JSON object.
func (s Session) NoteCall(id, tool string, input gjson.Result) {
	subject := cmp.Or(input.Get("command").Str, input.Get("pattern").Str, input.Get("description").Str, input.Get("path").Str,
		input.Get("file_path").Str, input.Get("filePath").Str, input.Get("target_file").Str)
	headline := strings.TrimSpace(strings.TrimPrefix(tool, ToolPrefix) + " " + strings.TrimPrefix(subject, s.Dir+"/"))
	s.Log.Note(domain.EventToolCall, headline, domain.ToolCall{ID: id, Tool: tool, Input: json.RawMessage(cmp.Or(input.Raw, "{}"))})
}

// ToolPrefix starts the name of each tool of the tools door in the timeline, whatever a harness calls it.
const ToolPrefix = "mcp__agentos__"

// TextOf reads content that is a string or a list of blocks.
func TextOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, block := range content.Array() {
		parts = append(parts, cmp.Or(block.Get("text").Str, "["+block.Get("type").Str+"]"))
	}
	return strings.Join(parts, "\n")
}

// maxLine fits a tool result with a large image.
const maxLine = 32 << 20

// JSONLines is a writer that passes on each line that is JSON. Other lines, and those that are too long, are skipped.
type JSONLines struct {
	Line    func([]byte)
	pending []byte
}

func (w *JSONLines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(w.pending) < maxLine {
			w.pending = append(w.pending, part...)
		}
		if part[len(part)-1] == '\n' {
			if json.Valid(w.pending) {
				w.Line(w.pending)
			}
			w.pending = nil
		}
	}
	return len(p), nil
}

// WarnNotResumed says why a conversation that was restored is not used.
func (s Session) WarnNotResumed(why string) {
	s.Log.Warn("the saved conversation cannot be resumed, so a new one starts: %s", domain.Headline(why, 200))
}
