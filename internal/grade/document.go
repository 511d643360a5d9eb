package grade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"agentos/internal/domain"
)

// Document judges the document of a sarif, schema, metric or artifact criterion.
func Document(c domain.Criterion, content []byte) Finding {
	text := bytes.TrimPrefix(content, []byte("\ufeff"))
	switch c.Evaluator.Type {
	case domain.EvaluatorSARIF:
		return sarif(c, text)
	case domain.EvaluatorSchema:
		return schema(c, text)
	case domain.EvaluatorMetric:
		var value any
		if err := json.Unmarshal(text, &value); err != nil {
			return notJSON(text, err)
		}
		return hold(c, map[string]any{"value": value}, "the value is "+domain.Headline(strings.Join(strings.Fields(string(text)), " "), 200))
	default:
		return hold(c, map[string]any{"size": len(content), "text": string(text)}, "it has "+domain.Count(len(content), "byte"))
	}
}

func notJSON(content []byte, err error) Finding {
	return Finding{Summary: "it is not JSON: " + domain.Headline(err.Error(), 200), Detail: domain.Clip(string(content), 1<<10)}
}

// IsInline reports whether a criterion's schema is the schema itself, and not its path.
func IsInline(schema string) bool { return strings.HasPrefix(strings.TrimSpace(schema), "{") }

// WithSchema puts the text of a schema in place of its path, so that no agent can change it.
func WithSchema(c domain.Criterion, content []byte) (domain.Criterion, error) {
	if len(content) > 16*maxText {
		return c, domain.Problemf(domain.CodeTooLarge, "the schema %s is over the limit of 1 MiB", c.Evaluator.Schema).Then("Run a validator as a check instead.")
	}
	c.Evaluator.Schema = strings.TrimPrefix(string(content), "\ufeff")
	_, err := compileSchema(c.Evaluator.Schema)
	return c, err
}

func compileSchema(text string) (*jsonschema.Schema, error) {
	const name = "urn:agentos:schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads the server's files
	compiler.AssertFormat()
	parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err == nil {
		err = compiler.AddResource(name, parsed)
	}
	var compiled *jsonschema.Schema
	if err == nil {
		compiled, err = compiler.Compile(name)
	}
	if err != nil {
		return nil, invalid("the JSON Schema is not valid: %s", domain.Clip(err.Error(), 500)).Then("Give one in JSON that refers to nothing outside itself.")
	}
	return compiled, nil
}

func schema(c domain.Criterion, content []byte) Finding {
	compiled, err := compileSchema(c.Evaluator.Schema)
	if err != nil {
		return unmet("%v", err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(content))
	if err != nil {
		return notJSON(content, err)
	}
	if holdsVastNumber(value) {
		return unmet("it holds a number of over 1,000 digits")
	}
	if err := compiled.Validate(value); err != nil {
		_, faults, _ := strings.Cut(err.Error(), "\n")
		return Finding{Summary: "it does not fit the schema", Detail: fmt.Sprintf("%s\n\nThe schema:\n%s", domain.Clip(faults, 3<<10), domain.Clip(c.Evaluator.Schema, 3<<10))}
	}
	return Finding{Met: true, Summary: "it fits the schema"}
}

var vastExponent = regexp.MustCompile(`[eE][+-]?0*[1-9]\d{3}`)

// holdsVastNumber guards the validator, which works each number out in full, and panics if it cannot.
func holdsVastNumber(value any) bool {
	switch value := value.(type) {
	case json.Number:
		return len(value) > 1000 || vastExponent.MatchString(string(value))
	case []any:
		return slices.ContainsFunc(value, holdsVastNumber)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsVastNumber)
	}
	return false
}
