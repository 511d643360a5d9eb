package evaluate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/protect"
	"agentos/internal/testreport"
	"agentos/internal/workspace"
)

const (
	// Reports are read up to these bounds, which leave room for a large multi-module build.
	maxReports  = 2000
	maxTestFile = 1 << 20
)

var pipe = regexp.MustCompile(`\|&?\s*[a-z]`)

// command runs a check's shell line, and notes the tests that it ran.
func command(ctx context.Context, sandbox *workspace.Sandbox, c domain.Criterion, seen *observation, log io.Writer) error {
	reports, parser := "/tmp/.agentos-reports-"+c.ID, testreport.NewParser()
	started := path.Join(reports, "started")
	parser.ReadFile = func(file string) ([]byte, bool) {
		if !path.IsAbs(file) {
			file = path.Join(sandbox.Dir, file)
		}
		var content bytes.Buffer
		err := sandbox.ReadFile(ctx, file, maxTestFile, &content)
		return content.Bytes(), err == nil
	}
	err := sandbox.WriteFile(ctx, started, 0o644, strings.NewReader(""))
	if err == nil {
		args, output := testreport.Instrument(protect.Unmask(c.Evaluator.Command), reports), io.MultiWriter(parser, log)
		seen.ExitCode, err = sandbox.Run(ctx, link.Command{Args: args, Env: sandbox.Env, Dir: sandbox.Dir, Stdout: output, Stderr: output})
	}
	if err == nil {
		err = readReports(ctx, sandbox, parser, started, reports, sandbox.Dir)
	}
	seen.Tests, seen.Piped = parser.Report(), pipe.MatchString(c.Evaluator.Command)
	return err
}

// readReports gives the parser the JUnit files that the check wrote.
func readReports(ctx context.Context, sandbox *workspace.Sandbox, parser *testreport.Parser, since string, dirs ...string) error {
	files, err := sandbox.Find(ctx, "*.xml", since, dirs...)
	if err != nil {
		return err
	}
	slices.Sort(files)
	for _, file := range files[:min(len(files), maxReports)] {
		var document bytes.Buffer
		err := sandbox.ReadFile(ctx, file, maxDocument, &document)
		if errors.Is(err, link.ErrLost) {
			return err
		}
		if err == nil {
			_ = parser.AddJUnit(document.Bytes()) // other XML is refused, and changes nothing
		}
	}
	return nil
}
