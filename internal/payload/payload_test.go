package payload_test

import (
	"fmt"
	"strings"
	"testing"

	"agentos/internal/payload"
)

const form = "application/x-www-form-urlencoded; charset=utf-8"

func TestBodiesBecomeJSON(t *testing.T) {
	for _, c := range []struct{ kind, body, want string }{
		{"application/json", "\uFEFF{\"a\": 1}\r\n", `{"a": 1}`},
		{"", "", `{}`},
		{form, `{"a":"b=c&d"}`, `{"a":"b=c&d"}`},
		{form, "a=1&b=x+y&b=%C4%8D", `{"a":"1","b":["x y","č"]}`},
		{form, "payload=%7B%22a%22%3A1%7D", `{"a":1}`},
		{form, `{"a":`, "neither JSON nor a form"},
		{form, "a=%zz", "cannot be read"},
		{"text/xml", "<a/>", "neither JSON nor a form"},
		{"application/json", strings.Repeat("[", 20_000), "neither JSON nor a form"},
	} {
		if got, err := payload.JSON(c.kind, []byte(c.body)); string(got) != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%.40q: got %s, %v", c.body, got, err)
		}
	}
}

func TestExpressions(t *testing.T) {
	delivery := payload.Read([]byte(`{"id": 9007199254740993, "huge": 123456789012345678901, "tags": ["a"], "score": 0.5}`), "push")
	for expression, want := range map[string]string{
		"payload.id": "9007199254740993", "payload.huge": "123456789012345678901", "payload.tags": `["a"]`,
		`event == "push" && payload.score < 1`: "true", "payload.missing": "no such key",
	} {
		if value, err := delivery.Value(expression); payload.Text(value) != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, %v", expression, value, err)
		}
	}
	if payload.Check("body.id", false) == nil || payload.Check(`"text"`, true) == nil || payload.Check("payload.ok", true) != nil {
		t.Error("an unknown variable, or a condition that is none, must be refused, and no other")
	}
}
