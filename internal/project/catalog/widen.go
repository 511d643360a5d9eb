package catalog

import (
	"encoding/json"
	"fmt"
	gopath "path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/project/yamldoc"
)

// Widenings lists the ways in which after may grant more than before, or check or gate less. A difference
// is harmless only if one of the rules shows it to be, so a key that they do not know counts.
func Widenings(before, after *Catalog) []string {
	var found []string
	for _, change := range compare("agent", ownParts(before), ownParts(after), grants) {
		for _, grant := range change.Gained {
			found = append(found, fmt.Sprintf("the agent %s may now %s", change.Name, grant))
		}
	}
	for name := range sorted(after.Agents) {
		if after.Borrows(name) && !before.Borrows(name) {
			found = append(found, fmt.Sprintf("the agent %s may now take a template's repository", name))
		}
	}
	for _, d := range differences(nil, yamldoc.Long(before.File), yamldoc.Long(after.File)) {
		if why := d.harm(before, after); why != "" {
			found = append(found, fmt.Sprintf("%s goes from %s to %s, which %s", strings.Join(d.path, "."), shown(d.was), shown(d.is), why))
		}
	}
	return found
}

// difference is a value that is not the same in two files. One that is not set is nil.
type difference struct {
	path    []string
	was, is any
}

// differences goes down to single values and lists. An entry that comes or goes is one difference, and so are steps that do.
func differences(at []string, was, is any) (all []difference) {
	if reflect.DeepEqual(was, is) {
		return nil
	}
	wasKeys, hadKeys := was.(map[string]any)
	isKeys, hasKeys := is.(map[string]any)
	wasSteps, _ := was.([]any)
	isSteps, _ := is.([]any)
	switch wholeEntry := len(at) == 2 && hadKeys != hasKeys; {
	case (hadKeys || was == nil) && (hasKeys || is == nil) && !wholeEntry:
		for _, key := range allKeys(wasKeys, isKeys) {
			all = append(all, differences(append(slices.Clip(at), key), wasKeys[key], isKeys[key])...)
		}
	case at[len(at)-1] == "steps" && len(wasSteps) == len(isSteps):
		for i := range wasSteps {
			all = append(all, differences(append(slices.Clip(at), strconv.Itoa(i)), wasSteps[i], isSteps[i])...)
		}
	default:
		all = []difference{{at, was, is}}
	}
	return all
}

const (
	grantsMore = "may grant more"
	checksLess = "may weaken a check or a gate"
	spendsMore = "may raise a limit"
)

// rules hold, for the keys that they match, when a difference is harmless, and else what its harm is.
var rules = []struct {
	keys     string
	harmless func(d difference) bool
	harm     string
}{
	{"name agents/*/title templates/*/name templates/*/description templates/*/steps/*/name", always, ""},
	{"agents/*/prompt templates/*/steps/*/prompt", always, ""},
	{"criteria/*", func(d difference) bool { return d.was == nil }, checksLess},
	{"goalTemplates/*/criteria goalTemplates/*/protect goalTemplates/*/constraints", grows, checksLess},
	{"goalTemplates/*/allowTestChanges", shrinks, checksLess},
	{"goalTemplates/*/risk", raised, checksLess},
	{"templates/*/steps/*/approvalGate triggers/*/approvalGate automations/*/approvalGate", func(d difference) bool { return d.is == true }, checksLess},
	{"policy/deny", grows, grantsMore},
	{"policy/capabilities policy/hosts policy/repos policy/tools policy/secrets policy/models policy/folders policy/regions", narrows, grantsMore},
	{"agents/*/repos agents/*/mcp agents/*/approvals agents/*/files agents/*/collaboration agents/*/memory/read agents/*/memory/write", shrinks, grantsMore},
	{"policy/webSearches", func(d difference) bool { return d.was == nil || lowered(d) }, grantsMore},
	{"agents/*/webSearches", func(d difference) bool { return d.is == nil || lowered(d) }, grantsMore},
	{"agents/*/environment/allowedHosts environments/*/allowedHosts goalTemplates/*/allowHosts", shrinks, grantsMore},
	{"agents/*/backend agents/*/model agents/*/target agents/*/runner agents/*/routing policy/routing", never, "may send the work somewhere else"},
	{"dailyBudget", func(d difference) bool { return d.was == nil || lowered(d) }, spendsMore},
	{"*/*/budget/*", lowered, spendsMore},
	{"criteria/*/*", never, checksLess},
}

func (d difference) harm(before, after *Catalog) string {
	if agent := d.agent(before); d.path[len(d.path)-1] != "title" && (judges(before.Agents[agent]) || judges(after.Agents[agent])) {
		return "changes how " + agent + " judges the work"
	}
	for _, rule := range rules {
		for pattern := range strings.FieldsSeq(rule.keys) {
			if matches(strings.Split(pattern, "/"), d.path) {
				if rule.harmless(d) {
					return ""
				}
				return rule.harm
			}
		}
	}
	return "cannot be shown to leave every grant, check and gate as it is"
}

func matches(pattern, keys []string) bool {
	return slices.EqualFunc(pattern, keys, func(wanted, key string) bool { fits, _ := gopath.Match(wanted, key); return fits })
}

// agent names the one whose profile or step the difference is in, if any.
func (d difference) agent(before *Catalog) string {
	switch {
	case len(d.path) >= 2 && d.path[0] == "agents":
		return d.path[1]
	case matches([]string{"templates", "*", "steps", "*", "prompt"}, d.path):
		at, _ := strconv.Atoi(d.path[3]) // differences wrote it
		return before.File.Templates[d.path[1]].Steps[at].Agent
	}
	return ""
}

// judges reports an agent whose word is part of a check: it reviews results, or drafts their criteria and risk.
func judges(p domain.Profile) bool {
	return slices.Contains([]string{domain.Planner, domain.Reviewer, domain.Specialist, domain.Orchestrator}, p.Agent) ||
		slices.ContainsFunc(p.Capabilities, func(capability string) bool { return strings.HasSuffix(capability, ".review") })
}

func always(difference) bool { return true }
func never(difference) bool  { return false }

func within(some, all any) bool {
	items, _ := some.([]any)
	others, _ := all.([]any)
	return !slices.ContainsFunc(items, func(item any) bool {
		return !slices.ContainsFunc(others, func(other any) bool { return reflect.DeepEqual(item, other) })
	})
}

func grows(d difference) bool   { return within(d.was, d.is) }
func shrinks(d difference) bool { return within(d.is, d.was) }

// narrows is shrinks for a list that sets no limit while it is left out.
func narrows(d difference) bool { return d.was == nil || d.is != nil && shrinks(d) }

func raised(d difference) bool {
	was, _ := d.was.(string)
	is, _ := d.is.(string)
	return domain.Level(is).AtLeast(domain.Level(was))
}

// lowered compares limits that are both set, as what one that is not comes to depends on where it applies.
func lowered(d difference) bool {
	amount := func(value any) float64 {
		number, _ := value.(float64)
		text, _ := value.(string)
		length, _ := time.ParseDuration(text)
		return number + length.Seconds()
	}
	return amount(d.is) > 0 && amount(d.is) < amount(d.was)
}

func shown(value any) string {
	if value == nil {
		return "unset"
	}
	text, _ := json.Marshal(value) // it is plain data
	return domain.Headline(string(text), 120)
}
