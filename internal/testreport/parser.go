// Package testreport reads what test runners print: which tests ran and how they
// ended, which part of a log matters, and whether two failures are the same.
package testreport

import (
	"bytes"

	"agentos/internal/domain"
)

// reader recognises one runner. It sees every line, including those of other programs.
type reader interface {
	read(line string)
	result() *tally
}

func (t *tally) result() *tally { return t }

type runner struct {
	name     string
	language string // ties a JUnit file to the runner that wrote it
	reader
}

// Parser gathers the test results of one check. It is not safe for concurrent use.
type Parser struct {
	// ReadFile, if set, lets Report look at a test file that the output names. The path is
	// absolute or relative to the checkout, and comes from the check, so it is not to be trusted.
	ReadFile func(path string) ([]byte, bool)

	partial []byte // the line being received
	tasks   tasks
	// runners read the lines that have no task's label; each task has readers of its own.
	runners []runner
	byTask  map[string][]runner
	junit   []junitFile
	// junitNames counts the names in all of those.
	junitNames int
}

// NewParser returns a parser for a check that runs under Instrument.
func NewParser() *Parser {
	return &Parser{runners: newRunners(), tasks: tasks{}, byTask: map[string][]runner{}}
}

func newRunners() []runner {
	return []runner{
		{"go test", "go", &goReader{}},
		{"pytest", "python", &pytestReader{}},
		{"unittest", "python", &unittestReader{}},
		{"nextest", "rust", &nextestReader{}},
		{"cargo test", "rust", &cargoReader{}},
		{"playwright", "javascript", &playwrightReader{}},
		{"jest", "javascript", &jestReader{}},
		{"vitest", "javascript", &vitestReader{}},
		{"mocha", "javascript", &mochaReader{}},
		{"node --test", "javascript", &nodeSpecReader{}},
		{"tap", "javascript", &tapReader{}},
	}
}

// Write takes the check's combined output in pieces of any size. It never fails.
func (p *Parser) Write(output []byte) (int, error) {
	for piece := range bytes.Lines(output) {
		p.partial = append(p.partial, piece[:min(len(piece), maxLine-len(p.partial))]...)
		if piece[len(piece)-1] == '\n' {
			p.endLine()
		}
	}
	return len(output), nil
}

func (p *Parser) endLine() {
	task, line := p.tasks.split(cleanLine(p.partial))
	p.partial = p.partial[:0]
	runners := p.runners
	if task != "" {
		if p.byTask[task] == nil {
			p.byTask[task] = newRunners()
		}
		runners = p.byTask[task]
	}
	for _, r := range runners {
		r.read(line)
	}
}

// printed returns what the runner at an index printed, on its own and in all tasks.
func (p *Parser) printed(index int) *tally {
	result := func(r runner) *tally {
		printed := r.result()
		if p.ReadFile != nil && printed.seen && (r.name == "node --test" || r.name == "tap") {
			printed.dropEmptyNodeFiles(p.ReadFile)
		}
		return printed
	}
	all := result(p.runners[index])
	for task, runners := range p.byTask {
		if printed := result(runners[index]); printed.seen || printed.broken {
			all = merged(all, printed, task+": ")
		}
	}
	return all
}

// merged adds other to a tally that it may change, with a prefix on other's names.
func merged(into, other *tally, prefix string) *tally {
	all := &tally{seen: into.seen || other.seen, broken: into.broken || other.broken}
	if into.seen {
		all.listed, all.names = into.totals(), into.names
	}
	if other.seen {
		all.absorb(&tally{listed: other.totals(), names: other.names}, prefix)
	}
	return all
}

// Report returns the results. Call it after the last Write.
//
// A runner's tests are named only when it names those that pass, so that a repaired test
// never looks like one that vanished. A build that broke counts as one failure without a name.
func (p *Parser) Report() domain.TestReport {
	if len(p.partial) > 0 {
		p.endLine()
	}
	var report domain.TestReport
	files := p.junit
	for i, r := range p.runners {
		printed := p.printed(i)
		total, names := printed.totals(), printed.names
		if golang, is := r.reader.(*goReader); is {
			report.Packages = golang.built
		}
		if !printed.seen {
			if printed.broken { // a build error that does not show whether tests were to follow
				report.Failed++
			}
			continue
		}
		if total.passed > 0 && printed.named().passed == 0 {
			names = nil
		}
		var own, others []junitFile
		for _, file := range files {
			if file.isFrom(r) {
				own = append(own, file)
			} else {
				others = append(others, file)
			}
		}
		if files = others; len(own) > 0 {
			written := mergeFiles(own)
			saved := written.totals()
			names = written.names
			total = counts{max(total.passed, saved.passed), max(total.failed, saved.failed), max(total.skipped, saved.skipped)}
		}
		include(&report, r.name, total, names)
	}
	if len(files) > 0 {
		written := mergeFiles(files)
		include(&report, "junit", written.totals(), written.names)
	}
	return report
}

func include(report *domain.TestReport, runner string, total counts, names map[string]domain.TestStatus) {
	report.Runners = append(report.Runners, runner)
	report.Passed += total.passed
	report.Failed += total.failed
	report.Skipped += total.skipped
	for name, status := range names {
		if report.Tests == nil {
			report.Tests = map[string]domain.TestStatus{}
		}
		if _, taken := report.Tests[name]; taken {
			name += " (" + runner + ")"
		}
		report.Tests[name] = status
	}
}
