package settings_test

import (
	"fmt"
	"strings"
	"testing"

	"agentos/internal/provider"
	"agentos/internal/settings"
)

func TestAProviderIsCheckedWhenItIsRead(t *testing.T) {
	const url, models = "url: http://127.0.0.1:11434/v1/, ", "models: {m: {free: true}}"
	for entry, want := range map[string]string{
		"attic: {" + url + models + "}":                           "",
		"openai: {" + url + models + "}":                          "stock provider",
		"attic: {url: 127.0.0.1:11434, " + models + "}":           "not an http",
		"attic: {url: 'http://me:pass@host', " + models + "}":     "without a password",
		"attic: {" + url + "apis: [grpc], " + models + "}":        "not one of",
		"attic: {" + url + "keyVariable: sk-abc, " + models + "}": "never the key itself",
		"attic: {" + url + "}":                                    "no models",
		"attic: {" + url + "models: {m: {input: 1}}}":             "input or output is missing",
	} {
		s, err := settings.Parse([]byte("providers: {"+entry+"}"), settings.Defaults(1<<32))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
		if p, _ := provider.Named(s.Providers(), "attic"); err == nil && fmt.Sprint(p.BaseURL, p.APIs, p.Lists("m")) != "http://127.0.0.1:11434/v1[chat] true" {
			t.Errorf("got %+v", p)
		}
	}
}
