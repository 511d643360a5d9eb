package evaluate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"agentos/internal/domain"
	"agentos/internal/grade"
	"agentos/internal/link"
	"agentos/internal/protect"
	"agentos/internal/workspace"
)

const maxDocument = 32 << 20

// document is the first maxDocument bytes of what is written to it.
type document struct {
	content []byte
	tooLong bool
}

func (d *document) Write(p []byte) (int, error) {
	if d.tooLong = d.tooLong || len(d.content)+len(p) > maxDocument; !d.tooLong {
		d.content = append(d.content, p...)
	}
	return len(p), nil
}

// inspect judges a criterion's document: an attachment, a file of the checkout, or what a command prints.
func (x *examination) inspect(ctx context.Context, sandbox *workspace.Sandbox, c domain.Criterion, seen *observation, log io.Writer) (grade.Finding, error) {
	e, doc, file := c.Evaluator, &document{}, ""
	if e.Artifact != "" {
		file = path.Join(workspace.Attached, e.Artifact)
	} else if e.File != "" {
		file = path.Join(sandbox.Dir, e.File)
	}
	if e.Command != "" {
		line, stdout := protect.Unmask(e.Command), io.Writer(doc)
		if file != "" {
			// A copy that the agent committed must not pass for the command's own.
			line, stdout = "rm -f -- \"$AGENTOS_DOCUMENT\"\n"+line, log
		}
		code, err := sandbox.Run(ctx, link.Command{
			Args: workspace.ShellArgs(line), Env: append([]string{"AGENTOS_DOCUMENT=" + file}, sandbox.Env...), Dir: sandbox.Dir, Stdout: stdout, Stderr: log,
		})
		// An analyser exits with an error when it finds something, so its log decides.
		if seen.ExitCode = code; err != nil || code != 0 && e.Type != domain.EvaluatorSARIF {
			return grade.Finding{Summary: fmt.Sprintf("its command exited with status %d", code)}, err
		}
	}
	if file != "" {
		err := sandbox.ReadFile(ctx, file, maxDocument, doc)
		switch name := cmp.Or(e.Artifact, e.File); {
		case errors.Is(err, fs.ErrNotExist) && e.Artifact != "":
			return grade.Finding{Summary: "nothing is attached as " + name, Detail: "Attach it with the tool task_attach."}, nil
		case errors.Is(err, link.ErrTooLarge):
			doc.tooLong = true
		case errors.Is(err, link.ErrLost) || ctx.Err() != nil:
			return grade.Finding{}, cmp.Or(err, context.Cause(ctx))
		case err != nil:
			return grade.Finding{Summary: "there is no file " + name + " to read"}, nil //nolint:nilerr // that is the finding
		}
	}
	if doc.tooLong {
		return grade.Finding{Summary: "its document is over the limit of 32 MiB"}, nil
	}
	if !bytes.ContainsRune(doc.content, 0) {
		seen.document = doc.content
	}
	return grade.Document(c, doc.content), nil
}
