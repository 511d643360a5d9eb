package testreport

import (
	"regexp"
	"slices"
	"strings"
)

// maxTasks bounds the tasks that are told apart in one check.
const maxTasks = 500

// taskStarts match the line with which a workspace tool announces a task. From then on it puts
// the first group and a colon before each line of that task, and mixes those of several.
var taskStarts = []struct {
	hint    string
	pattern *regexp.Regexp
}{
	{"$ ", regexp.MustCompile(`^([\w.@][^\s$]* [\w:.-]+)\$ \S`)},                           // pnpm --recursive
	{": cache ", regexp.MustCompile(`^(\S+:\S+): cache (?:miss|hit|bypass), `)},            // Turborepo
	{": Process started", regexp.MustCompile(`^(\[\S+\]): Process started$`)},              // yarn workspaces foreach
	{": ", regexp.MustCompile(`^([\w.@/-]+): (?:> \S+@\S+ \S+(?: /.*)?|yarn run v1\S+)$`)}, // lerna run --stream
}

// tasks holds the labels that have been announced.
type tasks map[string]bool

// split returns the task that printed a line, if any, and the line without its label.
func (t tasks) split(line string) (task, text string) {
	for _, start := range taskStarts {
		if m := matchAfter(start.pattern, start.hint, line); m != nil && len(t) < maxTasks && len(m[1]) <= maxNameLength {
			t[m[1]] = true
		}
	}
	if len(t) > 0 {
		label, text, found := strings.Cut(line, ": ")
		if !found {
			label, found = strings.CutSuffix(line, ":")
		}
		if found && t[label] {
			return label, text
		}
	}
	return "", line
}

// untangle groups the lines of each task, without labels, where the task printed its first.
func untangle(lines []string) []string {
	known, groupOf := tasks{}, map[string]int{}
	var groups [][]string
	for _, line := range lines {
		task, text := known.split(line)
		if task == "" {
			groups = append(groups, []string{line})
			continue
		}
		if _, started := groupOf[task]; !started {
			groupOf[task], groups = len(groups), append(groups, []string{task + ":"})
		}
		groups[groupOf[task]] = append(groups[groupOf[task]], text)
	}
	return slices.Concat(groups...)
}
