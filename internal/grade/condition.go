package grade

import (
	"strings"
	"sync"

	"cel.dev/cel-go/cel"

	"agentos/internal/domain"
)

// maxCost bounds one evaluation, to about a second. It is enough for several passes over 100,000 findings.
const maxCost = 10_000_000

var records = cel.ListType(cel.MapType(cel.StringType, cel.DynType))

// environments hold the variables that each evaluator's conditions may use.
var environments = map[domain.EvaluatorType]func() (*cel.Env, error){
	domain.EvaluatorSARIF:    environment(map[string]*cel.Type{"findings": records}),
	domain.EvaluatorMetric:   environment(map[string]*cel.Type{"value": cel.DynType}),
	domain.EvaluatorPolicy:   environment(map[string]*cel.Type{"files": records, "added": cel.IntType, "removed": cel.IntType}),
	domain.EvaluatorArtifact: environment(map[string]*cel.Type{"size": cel.IntType, "text": cel.StringType}),
	domain.EvaluatorHTTP:     environment(map[string]*cel.Type{"status": cel.IntType, "body": cel.StringType, "json": cel.DynType, "millis": cel.IntType}),
}

func environment(variables map[string]*cel.Type) func() (*cel.Env, error) {
	return sync.OnceValues(func() (*cel.Env, error) {
		// JSON has one kind of number, so 200 and 200.0 must compare.
		options := []cel.EnvOption{cel.CrossTypeNumericComparisons(true)}
		for name, kind := range variables {
			options = append(options, cel.Variable(name, kind))
		}
		return cel.NewEnv(options...)
	})
}

func compile(c domain.Criterion) (cel.Program, error) {
	env, err := environments[c.Evaluator.Type]()
	if err != nil {
		return nil, err
	}
	const next = "Write a CEL expression over the variables that docs/criteria.md lists for a %s criterion."
	checked, issues := env.Compile(c.PassCondition)
	if issues.Err() != nil {
		return nil, invalid("the condition `%s` is not valid: %s", domain.Headline(c.PassCondition, 200), issues.Errors()[0].Message).Then(next, c.Evaluator.Type)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, invalid("the condition `%s` gives %s, and not true or false", domain.Headline(c.PassCondition, 200), result).Then(next, c.Evaluator.Type)
	}
	return env.Program(checked, cel.CostLimit(maxCost))
}

// hold judges variables by the criterion's condition. seen sums them up. A condition that cannot be worked out is not met.
func hold(c domain.Criterion, variables map[string]any, seen string) Finding {
	program, err := compile(c)
	if err != nil {
		return unmet("%v", err)
	}
	condition := strings.Join(strings.Fields(c.PassCondition), " ")
	result, _, err := program.Eval(variables)
	if err != nil {
		return unmet("%s, on which `%s` cannot be worked out: %s", seen, condition, domain.Headline(err.Error(), 200))
	}
	if result.Value() != true {
		return unmet("%s, so `%s` does not hold", seen, condition)
	}
	return Finding{Met: true, Summary: seen}
}
