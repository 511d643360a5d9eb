package grade

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// sarifRun is the part of a SARIF 2.1.0 run that decides a verdict.
type sarifRun struct {
	Tool struct {
		Driver     sarifComponent
		Extensions []sarifComponent
	}
	Invocations []struct{ ExecutionSuccessful *bool }
	Results     []sarifResult // nil if the tool could not run
}

type sarifComponent struct {
	Rules []struct {
		ID                   string
		DefaultConfiguration struct{ Level string }
	}
}

type sarifResult struct {
	RuleID, Kind, Level, BaselineState string
	RuleIndex                          *int
	Message                            struct{ Text string }
	Suppressions                       []struct{ Status string }
	Locations                          []struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine int }
		}
	}
}

func sarif(c domain.Criterion, content []byte) Finding {
	var log struct{ Runs []sarifRun }
	if err := json.Unmarshal(content, &log); err != nil {
		return notJSON(content, err)
	}
	if len(log.Runs) == 0 {
		return unmet("it is not a SARIF log with at least one run")
	}
	findings := []map[string]any{}
	for _, run := range log.Runs {
		broke := slices.ContainsFunc(run.Invocations, func(i struct{ ExecutionSuccessful *bool }) bool {
			return i.ExecutionSuccessful != nil && !*i.ExecutionSuccessful
		})
		if broke || run.Results == nil {
			return Finding{Summary: "the analyser did not finish", Detail: domain.Clip(string(content), 2<<10)}
		}
		findings = append(findings, run.findings()...)
	}
	finding := hold(c, map[string]any{"findings": findings}, domain.Count(len(findings), "finding"))
	var lines []string
	for _, f := range findings[:min(len(findings), 40)] {
		lines = append(lines, domain.Headline(fmt.Sprintf("%s:%d: %s %s: %s", f["file"], f["line"], f["level"], f["rule"], f["message"]), 300))
	}
	finding.Detail = strings.Join(lines, "\n")
	return finding
}

func (run sarifRun) findings() []map[string]any {
	levels := map[string]string{}
	for _, component := range append(run.Tool.Extensions, run.Tool.Driver) {
		for _, rule := range component.Rules {
			levels[rule.ID] = rule.DefaultConfiguration.Level
		}
	}
	var findings []map[string]any
	for _, r := range run.Results {
		if cmp.Or(r.Kind, "fail") != "fail" || r.BaselineState == "absent" {
			continue
		}
		if rules := run.Tool.Driver.Rules; r.RuleID == "" && r.RuleIndex != nil && *r.RuleIndex >= 0 && *r.RuleIndex < len(rules) {
			r.RuleID = rules[*r.RuleIndex].ID
		}
		finding := map[string]any{
			"rule": r.RuleID, "level": cmp.Or(r.Level, levels[r.RuleID], "warning"), "message": r.Message.Text, "file": "", "line": 0,
			"suppressed": slices.ContainsFunc(r.Suppressions, func(s struct{ Status string }) bool { return cmp.Or(s.Status, "accepted") == "accepted" }),
		}
		if len(r.Locations) > 0 {
			place := r.Locations[0].PhysicalLocation
			finding["file"], finding["line"] = place.ArtifactLocation.URI, place.Region.StartLine
		}
		findings = append(findings, finding)
	}
	return findings
}
