package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/proof"
	"agentos/internal/secret"
)

// maxKeyFile has room for thousands of keys.
const maxKeyFile = 512 << 10

func (s *session) verifyCommand() *cobra.Command {
	var keyFiles []string
	var rerun bool
	var order api.RerunOrder
	command := &cobra.Command{Use: "verify FILE", Short: "Check a proof offline, against a key that you trust", Args: arguments}
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if !rerun && (len(order.AllowHosts) > 0 || order.Project != "") {
			return domain.Problemf(domain.CodeInvalid, "--allow-host and --project are for a repeat of the checks").Then("Add --rerun.")
		}
		trusted, err := trustedKeys(keyFiles)
		if err != nil {
			return err
		}
		file, err := os.Open(args[0])
		if err != nil {
			return unreadable(err)
		}
		defer file.Close()
		verified, err := proof.Verify(ctx, file, trusted)
		if err != nil {
			return unreadable(err)
		}
		var reruns []proof.Rerun
		if rerun {
			if reruns, err = s.rerun(ctx, verified, file, order); err != nil {
				return err
			}
		}
		return s.showProof(verified.Report(reruns...))
	}
	flags := command.Flags()
	flags.StringArrayVar(&keyFiles, "key", nil, "trust the public keys in `FILE` (default this machine's own key)")
	flags.BoolVar(&rerun, "rerun", false, "also repeat the checks, in a fresh sandbox of your server")
	flags.StringArrayVar(&order.AllowHosts, "allow-host", nil, "let the repeated checks reach `HOST`[:PORT]")
	flags.StringVar(&order.Project, "project", "", "the `PROJECT` whose policy bounds the repeated checks (default \""+domain.DefaultProject+"\")")
	return command
}

// unreadable makes the failure to read a file that the operator named public.
func unreadable(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return domain.Problemf(domain.CodeInvalid, "cannot read %s: %v", failed.Path, failed.Err).Then("Check the path.")
	}
	return err
}

// trustedKeys never makes a key, and asks no server for one.
func trustedKeys(files []string) (keys []proof.PublicKey, _ error) {
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return nil, unreadable(err)
		}
		text, err := io.ReadAll(io.LimitReader(file, maxKeyFile))
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, unreadable(err)
		}
		more, err := proof.ParseKeys(name, []byte(domain.SavedText(text)))
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	if len(keys) > 0 {
		return keys, nil
	}
	dir, err := home.Find()
	if err != nil {
		return nil, err
	}
	own, err := proof.ReadKey(secret.Disk(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, domain.Problemf(domain.CodeInvalid, "there is no key to verify with: you gave none, and this machine has signed nothing").
			Then("Get the signer's key by a way that you trust (they run: agentos proof key), and give it with --key FILE.")
	} else if err != nil {
		return nil, unreadable(err)
	}
	return []proof.PublicKey{own.Public()}, nil
}

func (s *session) rerun(ctx context.Context, verified *proof.Proof, file *os.File, order api.RerunOrder) ([]proof.Rerun, error) {
	if err := verified.Repeatable(); err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "--rerun reads the proof twice, and %s is a stream", file.Name()).Then("Save it to a file first.")
	}
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	order.Keys, order.Local = verified.Signer.PEM(), c.local()
	return c.Rerun(ctx, order, file, func(line api.RerunLine) {
		switch line.Type {
		case domain.EventOutput:
		case domain.EventRefused:
			s.notice("  refused: %s", oneLine(line.Text))
		default:
			s.notice("  %s", oneLine(line.Text))
		}
	})
}

// showProof ends with status 0 only for a goal that was completed.
func (s *session) showProof(r proof.Report) (err error) {
	if s.json {
		err = s.printJSON(r)
	} else {
		_, err = fmt.Fprint(s.stdout, proofSummary(painterFor(s.stdout), r))
	}
	switch {
	case err != nil:
		return err
	case r.Disputed():
		return exit(exitError)
	case r.Status == domain.Completed:
		return nil
	case r.Status == domain.Cancelled:
		return exit(exitCancelled)
	default:
		return exit(exitStopped)
	}
}

// oneLine keeps a proof's text from passing for a line of the report.
func oneLine(text string) string {
	return plain(domain.Headline(strings.Join(strings.Fields(text), " "), 300))
}

var restsOn = map[proof.Basis]string{proof.ByModel: "a model's judgement", proof.ByOperator: "the operator's judgement", proof.ByWaiver: "a waiver"}

// outcome says in a sentence how a proof's goal ended.
func outcome(r proof.Report) string {
	var judgements []string
	for _, f := range r.Criteria {
		if words := restsOn[f.Basis]; words != "" && !slices.Contains(judgements, words) {
			judgements = append(judgements, words)
		}
	}
	switch {
	case r.Disputed():
		return "The repeated checks disagree with the proof"
	case r.Status != domain.Completed:
		return fmt.Sprintf("The goal was not completed: it was %s", r.Status)
	case r.Proven:
		return "The goal was completed and proven"
	default:
		return "The goal was completed on " + strings.Join(judgements, " and ")
	}
}

func proofSummary(paint painter, r proof.Report) string {
	f, tone := &fields{paint: paint}, yellow
	if r.Proven {
		tone = green
	} else if r.Status != domain.Completed || r.Disputed() {
		tone = red
	}
	fmt.Fprintf(f, "%s  %s  %s\n", paint.in(tone, outcome(r)), oneLine(r.Title), paint.in(faint, oneLine(r.GoalID)))
	if r.Status != domain.Completed {
		f.add("why", oneLine(r.Cause))
	}
	repeated := slices.ContainsFunc(r.Criteria, func(c proof.Finding) bool { return c.Rerun != nil })
	for _, c := range r.Criteria {
		note := domain.Headline(cmp.Or(c.Summary, string(c.Status)), 150) // leaves room for the label
		if words := restsOn[c.Basis]; words != "" {
			note += "; rests on " + words
		}
		if c.Approval != nil {
			note += fmt.Sprintf(" (%s, %s)", c.Approval.By, when(c.Approval.At))
		}
		fmt.Fprintf(f, "  %s %s  %s\n", mark(paint, c.Status), oneLine(nameOf(c.Criterion, 100)), paint.in(faint, oneLine(note)))
		if c.Rerun != nil {
			fmt.Fprint(f, rerunLines(paint, *c.Rerun))
		} else if repeated {
			fmt.Fprintln(f, "    it cannot be repeated")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Commits)) {
		f.add("commit", oneLine(fmt.Sprintf("%s in %s, from %s", r.Commits[name], name, domain.Short(r.Bases[name]))))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Attached)) {
		f.add("attached", oneLine(fmt.Sprintf("%s, with the SHA-256 %s", name, r.Attached[name].Hash)))
	}
	f.add("spent", fmt.Sprintf("%s and %s", r.Spend, domain.Count(int(r.Tokens), "token")))
	f.add("intact", fmt.Sprintf("%s and %s", domain.Count(int(r.Events), "event"), domain.Count(r.Artifacts, "artifact")))
	f.add("signed", fmt.Sprintf("%s, by the key %s", when(r.ExportedAt), r.KeyID))
	return f.String()
}

func rerunLines(paint painter, rerun proof.Rerun) string {
	switch rerun.Agreement {
	case proof.Agrees:
		return fmt.Sprintf("    %s here it %s\n", paint.in(green, "agrees:"), oneLine(rerun.Summary))
	case proof.Unclaimed:
		return fmt.Sprintf("    nothing to compare: here it %s\n", oneLine(rerun.Summary))
	default:
		lines := fmt.Sprintf("    %s here it %s\n", paint.in(red, "disagrees:"), oneLine(rerun.Summary))
		if rerun.Excerpt != "" {
			lines += indent(plain(rerun.Excerpt), paint.in(faint, "    │ ")) + "\n"
		}
		return lines
	}
}
