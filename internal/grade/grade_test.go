package grade

import (
	"strings"
	"testing"
	"time"

	"agentos/internal/domain"
)

type evaluator = domain.Evaluator

func stated(t *testing.T, e evaluator, pass string) domain.Criterion {
	t.Helper()
	c, err := Criterion(domain.Assertion{Evaluator: e, Pass: pass})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expectFinding(t *testing.T, f Finding, met bool, says string) {
	t.Helper()
	if f.Met != met || !strings.Contains(f.Summary+f.Detail, says) {
		t.Errorf("got %+v; want met %t, and %q", f, met, says)
	}
}

func TestAssertionsThatCouldNotBeJudgedAreRefused(t *testing.T) {
	for says, a := range map[string]domain.Assertion{
		"no evaluator":          {Evaluator: evaluator{Type: "vibes"}},
		"needs its command":     {Evaluator: evaluator{Command: " "}},
		"takes no pass":         {Evaluator: evaluator{Command: "true"}, Pass: "true"},
		"not valid shell":       {Evaluator: evaluator{Command: "echo '"}},
		"needs its pass":        {Evaluator: evaluator{Type: "metric", Command: "true"}},
		"undeclared reference":  {Evaluator: evaluator{Type: "metric", Command: "true"}, Pass: "p95 < 3"},
		"not true or false":     {Evaluator: evaluator{Type: "policy"}, Pass: "added + 1"},
		"not a path in the":     {Evaluator: evaluator{Type: "artifact", File: "a/../../x"}},
		"attachment's name":     {Evaluator: evaluator{Type: "artifact", Artifact: "a/b"}},
		"or else a file":        {Evaluator: evaluator{Type: "artifact", Artifact: "a", File: "b"}},
		"http or https":         {Evaluator: evaluator{Type: "http", URL: "file:///x"}},
		"Schema is not valid":   {Evaluator: evaluator{Type: "schema", File: "a", Schema: `{"type": 3}`}},
		"no URLLoader":          {Evaluator: evaluator{Type: "schema", File: "a", Schema: `{"$ref": "file:///no/such/schema.json"}`}},
		"over the limit of 64 ": {Evaluator: evaluator{Rubric: strings.Repeat("x", maxText+1)}},
	} {
		if _, err := Criterion(a); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want an error with %q, got %v", says, err)
		}
	}
}

func TestSARIF(t *testing.T) {
	c := stated(t, evaluator{Type: "sarif", Command: "lint"}, "")
	log := func(results string) string {
		return `{"runs":[{"tool":{"driver":{"rules":[{"id":"style","defaultConfiguration":{"level":"note"}}]}},"results":[` + results + `]}]}`
	}
	for document, met := range map[string]bool{
		log(``): true, "\ufeff" + log(``): true,
		log(`{"level":"error"}`): false, log(`{"ruleId":"unknown"}`): false,
		log(`{"ruleId":"style"}`): true, log(`{"ruleIndex":0}`): true, log(`{"ruleIndex":7}`): false, log(`{"ruleId":"style","level":"error"}`): false,
		log(`{"kind":"pass"}`): true, log(`{"baselineState":"absent"}`): true,
		log(`{"suppressions":[{"kind":"inSource"}]}`): true, log(`{"suppressions":[{"status":"rejected"}]}`): false,
		``: false, `{}`: false, `{"runs":[]}`: false, `{"runs":[{}]}`: false,
		`{"runs":[{"invocations":[{"executionSuccessful":false}],"results":[]}]}`: false,
	} {
		if f := Document(c, []byte(document)); f.Met != met {
			t.Errorf("%s: got %+v", document, f)
		}
	}
	found := log(`{"ruleId":"x","message":{"text":"Unused."},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"a.go"},"region":{"startLine":3}}}]}`)
	expectFinding(t, Document(c, []byte(found)), false, "a.go:3: warning x: Unused.")
	expectFinding(t, Document(stated(t, c.Evaluator, `findings.all(f, f.file != "b.go")`), []byte(found)), true, "1 finding")
}

func TestMetrics(t *testing.T) {
	c := stated(t, evaluator{Type: "metric", Command: "bench"}, "value.p95 < 200")
	expectFinding(t, Document(c, []byte(`{"p95": 199.5}`)), true, "199.5")
	expectFinding(t, Document(c, []byte(`{"p95": 200}`)), false, "does not hold")
	expectFinding(t, Document(c, []byte(`{"p50": 1}`)), false, "no such key")
	expectFinding(t, Document(c, []byte(`{"p95": "1"}`)), false, "cannot be worked out")
	expectFinding(t, Document(c, []byte("done\n")), false, "not JSON")
	expectFinding(t, Document(stated(t, c.Evaluator, "value == 3"), []byte("3\r\n")), true, "3")
	expectFinding(t, Document(stated(t, c.Evaluator, "value"), []byte("3")), false, "does not hold")

	cubic := stated(t, c.Evaluator, "value.all(a, value.all(b, value.all(c, a + b + c >= 0.0)))")
	expectFinding(t, Document(cubic, []byte("["+strings.Repeat("1,", 2000)+"1]")), false, "cost limit")
}

func TestSchemasAndArtifacts(t *testing.T) {
	c := stated(t, evaluator{Type: "schema", Artifact: "a.json", Schema: `{"required":["n"],"properties":{"n":{"type":"integer"}}}`}, "")
	expectFinding(t, Document(c, []byte(`{"n":1}`)), true, "fits")
	expectFinding(t, Document(c, []byte(`{"n":"1"}`)), false, "at '/n'")
	expectFinding(t, Document(c, []byte(`{"n":1} and more`)), false, "not JSON")

	report := evaluator{Type: "artifact", Artifact: "report.md"}
	expectFinding(t, Document(stated(t, report, ""), []byte("x")), true, "1 byte")
	expectFinding(t, Document(stated(t, report, ""), nil), false, "0 bytes")
	expectFinding(t, Document(stated(t, report, `text.contains("# Risks")`), []byte("# Plan")), false, "does not hold")
}

func TestPolicyAndHTTP(t *testing.T) {
	c := stated(t, evaluator{Type: "policy"}, `added < 10 && files.all(f, f.path.startsWith("docs/") && f.status != "deleted")`)
	docs := domain.FileChange{Path: "docs/a.md", Status: "modified", Added: 9}
	expectFinding(t, Policy(c, []domain.FileChange{docs}), true, "1 file changed, +9 -0")
	expectFinding(t, Policy(c, []domain.FileChange{docs, {Path: "main.go", Status: "added"}}), false, "added main.go")

	health := evaluator{Type: "http", URL: "http://localhost:3000"}
	expectFinding(t, HTTP(stated(t, health, ""), 204, nil, 0), true, "204")
	expectFinding(t, HTTP(stated(t, health, ""), 500, []byte("no database"), 0), false, "no database")
	strict := stated(t, health, "json.ok && millis < 100")
	expectFinding(t, HTTP(strict, 200, []byte(`{"ok":true}`), time.Millisecond), true, "200")
	expectFinding(t, HTTP(strict, 200, []byte(`{"ok":true}`), time.Second), false, "1000 ms")
	expectFinding(t, HTTP(strict, 200, []byte(`<p>ok`), 0), false, "cannot be worked out")
}
