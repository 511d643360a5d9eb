package secret

import (
	"bytes"
	"context"
	"fmt"
	"io"
)

// KnownSecret is the Rule of a value that the redactor knows.
const KnownSecret = "known-secret"

// MaxFindings bounds what Scan reports.
const MaxFindings = 1000

// Finding is the place of a secret in a patch. It never holds the value.
type Finding struct {
	Path string `json:"path"`
	Line int    `json:"line"` // in the file as the commit that added it has it
	Rule string `json:"rule"`
}

// Scan finds secrets in the lines that a patch adds: a unified diff, or the output of
// git log -p, of any size. A line has at most one finding, and a known secret goes
// before a well-known format. Git shows a binary file's content only with --text.
func (v *Vault) Scan(ctx context.Context, patch io.Reader) ([]Finding, error) {
	if err := v.store.Await(ctx, "read the secrets", func() error { return v.LearnAll(ctx) }); err != nil {
		return nil, err
	}
	formats, err := knownFormats()
	if err != nil {
		return nil, fmt.Errorf("load the key formats: %w", err)
	}
	var findings []Finding
	reported := map[Finding]bool{} // without the rule
	err = readAdditions(interruptible{ctx, patch}, func(a addition) {
		report := func(rule string, offsets []int) {
			line, counted := a.line, 0
			for _, offset := range offsets {
				line, counted = line+bytes.Count(a.text[counted:offset], []byte("\n")), offset
				if place := (Finding{Path: a.path, Line: line}); !reported[place] && len(findings) < MaxFindings {
					reported[place] = true
					findings = append(findings, Finding{Path: v.redactor.String(a.path), Line: line, Rule: rule})
				}
			}
		}
		report(KnownSecret, v.redactor.Locate(a.text))
		formats.find(a.text, report)
	})
	if err != nil {
		return nil, fmt.Errorf("read the patch: %w", err)
	}
	return findings, nil
}

// interruptible stops reading when its context ends.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}
