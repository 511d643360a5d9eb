package grade

import (
	"bytes"
	"encoding/json"
	"testing"

	"agentos/internal/domain"
)

func FuzzOnlyASoundDocumentPasses(f *testing.F) {
	for _, document := range []string{
		`{"runs":[{"results":[]}]}`, `{"runs":[{"results":[{"ruleIndex":7,"locations":[{}]}]}]}`, `{"runs":[null]}`, `{"runs":[{"results":[{"level":"note"}]}]}`,
		`{"n":5}`, `{"n":5} {"n":0}`, "\ufeff{\"n\":1.5}", `{"n":1e9999999}`, `{"n":1,"list":[1e-9999999,2]}`, `{"n":"5"}`, "",
	} {
		f.Add([]byte(document))
	}
	criteria, err := Criteria([]domain.Assertion{
		{Evaluator: evaluator{Type: domain.EvaluatorSARIF, Command: "lint"}},
		{Evaluator: evaluator{Type: domain.EvaluatorMetric, File: "m.json"}, Pass: "value.n >= 1"},
		{Evaluator: evaluator{Type: domain.EvaluatorSchema, File: "m.json", Schema: `{"type":"object","required":["n"],"properties":{"n":{"type":"number","minimum":1},"list":{"uniqueItems":true}}}`}},
	})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var fields map[string]any
		decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff"))))
		decoder.UseNumber()
		whole := decoder.Decode(&fields) == nil && !decoder.More()
		number, _ := fields["n"].(json.Number)
		n, _ := number.Float64()
		for _, c := range criteria {
			finding := Document(c, content)
			if finding.Met && (!whole || c.Evaluator.Type != domain.EvaluatorSARIF && n < 1) || finding.Summary == "" || len(finding.Summary+finding.Detail) > 64<<10 {
				t.Errorf("as a %s document, %q gives %+v", c.Evaluator.Type, content, finding)
			}
		}
	})
}
