// Package payload reads the body of a webhook, and works out a trigger's expressions on it.
package payload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"google.golang.org/protobuf/types/known/structpb"

	"agentos/internal/domain"
)

// JSON returns a JSON or form body as JSON. A form's field is text, or a list if it repeats.
func JSON(contentType string, body []byte) (json.RawMessage, error) {
	if !utf8.Valid(body) {
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	media, _, _ := mime.ParseMediaType(contentType) // a body of no known type must be JSON
	switch {
	case len(body) == 0:
		return json.RawMessage("{}"), nil
	case json.Valid(body): // also under a form's type, which curl gives to any body
		return body, nil
	case media != "application/x-www-form-urlencoded" || body[0] == '{' || body[0] == '[':
		return nil, domain.Problemf(domain.CodeInvalid, "the body is neither JSON nor a form: %v", json.Unmarshal(body, new(any))).
			Then("Send application/json or application/x-www-form-urlencoded.")
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "the form cannot be read: %v", err).Then("Percent-encode its values.")
	}
	// GitHub and Slack wrap their JSON in a form of one field.
	if inner := []byte(form.Get("payload")); len(form) == 1 && json.Valid(inner) {
		return JSON("", inner)
	}
	fields := map[string]any{}
	for name, values := range form {
		if fields[name] = values; len(values) == 1 {
			fields[name] = values[0]
		}
	}
	return json.Marshal(fields)
}

// Delivery is what a trigger's expressions see. It is not safe for concurrent use.
type Delivery struct{ variables map[string]any }

// Read takes a body that JSON has returned, and the sender's name for the event.
func Read(content json.RawMessage, event string) Delivery {
	return Delivery{map[string]any{"payload": parts{}.NativeToValue(&part{text: string(content)}), "event": event}}
}

// withNumbers keeps whole numbers whole, as two long ids would otherwise round to one.
func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		if fraction, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			return fraction
		}
		return value.String()
	case map[string]any:
		for key, item := range value {
			value[key] = withNumbers(item)
		}
	case []any:
		for i, item := range value {
			value[i] = withNumbers(item)
		}
	}
	return value
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.CrossTypeNumericComparisons(true), cel.Variable("payload", cel.DynType), cel.Variable("event", cel.StringType))
})

// maxCost bounds one evaluation, to about a tenth of a second.
const maxCost = 1_000_000

func compile(expression string, condition bool) (cel.Program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	const next = "Write a CEL expression over payload and event, such as payload.ticket.id."
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "the expression is not valid: %s", issues.Errors()[0].Message).Then(next)
	}
	if result := checked.OutputType(); condition && !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, domain.Problemf(domain.CodeInvalid, "the expression gives %s, and not true or false", result).Then("Compare it with something.")
	}
	return env.Program(checked, cel.CostLimit(maxCost))
}

// Check refuses an expression that could never be worked out. A condition must give true or false.
func Check(expression string, condition bool) error {
	_, err := compile(expression, condition)
	return err
}

// Value works an expression out, to a value that JSON can hold.
func (d Delivery) Value(expression string) (any, error) {
	program, err := compile(expression, false)
	if err != nil {
		return nil, err
	}
	result, _, err := program.Eval(d.variables)
	if err != nil {
		return nil, fmt.Errorf("`%s` cannot be worked out: %s", domain.Headline(expression, 200), domain.Headline(err.Error(), 200))
	}
	if whole, isWhole := result.(types.Int); isWhole {
		return int64(whole), nil
	}
	native, err := result.ConvertToNative(reflect.TypeFor[*structpb.Value]())
	if err != nil {
		return nil, err
	}
	return native.(*structpb.Value).AsInterface(), nil
}

// Fields works out each expression. One that the payload has nothing for is null.
func (d Delivery) Fields(expressions map[string]string) map[string]any {
	fields := map[string]any{}
	for name, expression := range expressions {
		fields[name], _ = d.Value(expression)
	}
	return fields
}

// Text writes a value as it is if it is text, and otherwise as JSON. Null is empty.
func Text(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	encoded, _ := json.Marshal(value) // Value returns only what JSON can hold
	return string(encoded)
}
