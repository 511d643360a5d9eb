package yamldoc

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"
)

const commented = `# head
project:   acme   # aligned

agents:
    # about a
    a:
        model: x # why x
        prompt: |
            Do it.

            # not a comment
        # after the prompt

        tools:
        - one # first
        # between
        - two

    b: {model: y} # flow
    c: # empty
    # foot of agents

# about skills
skills:
    only: {body: z}
# tail
`

func TestAnEditRewritesOnlyItsOwnLines(t *testing.T) {
	for name, c := range map[string]struct {
		keys     string
		value    any
		old, new string
	}{
		"a value":       {"agents a model", "z", "model: x #", "model: z #"},
		"a text block":  {"agents a prompt", "New.\n", "Do it.\n\n            # not a comment\n", "New.\n"},
		"a new key":     {"agents a inbox", false, "- two\n", "- two\n        inbox: false\n"},
		"a list":        {"agents a tools", []any{"one", "two", "three"}, "- one # first\n        # between\n        - two\n", "    - one # first\n            # between\n            - two\n            - three\n"},
		"in flow style": {"agents b title", "T", "{model: y}", "{model: y, title: T}"},
		"in a null":     {"agents c title", "T", "c: # empty\n", "c: # empty\n        title: T\n"},
		"a new entry":   {"agents d budget", 2e6, "c: # empty\n", "c: # empty\n    d:\n        budget: 2000000\n"},
		"a new section": {"repos app", ".", "{body: z}\n", "{body: z}\nrepos:\n    app: .\n"},
		"a removal":     {"agents b", nil, "    b: {model: y} # flow\n", ""},
		"the last one":  {"skills only", nil, "skills:\n    only: {body: z}\n", "skills: {}\n"},
		"no change":     {"project", "acme", "", ""},
	} {
		for form, save := range map[string]func(string) string{
			"plain":   func(text string) string { return text },
			"Windows": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			got, err := Set("f", []byte(save(commented)), strings.Fields(c.keys), c.value)
			if diff := cmp.Diff(save(strings.Replace(commented, c.old, c.new, 1)), string(got)); err != nil || diff != "" {
				t.Errorf("%s, %s: %v\n%s", name, form, err, diff)
			}
		}
	}
}

const anchored = `agents:
  # the model
  a: &base
    model: x # why x
    tools: &tools [one]
  b: *base # a twin
  c:
    <<: *base
    title: C
  d: {tools: *tools}
# tail
`

func TestAnEditOfAnAliasKeepsTheAnchor(t *testing.T) {
	got, err := Set("f", []byte(anchored), []string{"agents", "b", "model"}, "y")
	if err != nil || !strings.Contains(string(got), "a: &base") || !strings.Contains(string(got), "<<: *base # a twin\n    model: y\n") {
		t.Fatalf("%v\n%s", err, got)
	}
}

// The library's own decoder is the judge: an edit changes its path and nothing else, also through anchors.
func TestEditsChangeExactlyTheirPath(t *testing.T) {
	texts := rapid.OneOf(rapid.StringMatching(`[ -~\n\téř日🙂]{0,20}`), rapid.SampledFrom([]string{"null", "~", "1.10", "no", "\n", " a\nb", "a\r\nb", "a\n\n\n", "#", "<<", "a\u2028b", "\ta\nb"}))
	values := rapid.OneOf(rapid.Just[any](nil), texts.AsAny(), rapid.Bool().AsAny(), rapid.SliceOfN(texts.AsAny(), 0, 3).AsAny())
	read := func(t *rapid.T, content []byte) (file struct {
		Agents map[string]map[string]any
		Rest   map[string]any `yaml:",inline"`
	}) {
		if err := yaml.Unmarshal(content, &file); err != nil {
			t.Fatalf("%v\n%s", err, content)
		}
		return file
	}
	rapid.Check(t, func(t *rapid.T) {
		content := []byte(rapid.SampledFrom([]string{commented, anchored, "{agents: {a: {}}}\n# tail"}).Draw(t, "file"))
		for range 4 {
			agent := rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}).Draw(t, "agent")
			key := rapid.SampledFrom([]string{"model", "prompt", "tools", "title"}).Draw(t, "key")
			value, want := values.Draw(t, "value"), read(t, content)
			if delete(want.Agents[agent], key); value != nil {
				if want.Agents[agent] == nil {
					want.Agents[agent] = map[string]any{}
				}
				want.Agents[agent][key] = value
			}
			edited, err := Set("f", content, []string{"agents", agent, key}, value)
			if err != nil {
				t.Fatalf("%v\n%s", err, content)
			}
			if diff := cmp.Diff(want, read(t, edited)); diff != "" {
				t.Fatalf("%s\n%s", diff, edited)
			}
			for _, comment := range []string{"# head", "# about a", "# about skills", "# the model", "# tail"} {
				if strings.Count(string(edited), comment) != strings.Count(string(content), comment) {
					t.Fatalf("%q is lost or doubled:\n%s", comment, edited)
				}
			}
			content = edited
		}
	})
}
