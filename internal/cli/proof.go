package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/proof"
)

// exported is what proof prints with --json.
type exported struct {
	File string `json:"file"`
	Size int64  `json:"size"`
	proof.Report
}

func (s *session) proofCommand() *cobra.Command {
	var output string
	var force, noCode bool
	command := s.command("proof GOAL", "Export a goal's evidence as one signed file, which anyone can verify", func(ctx context.Context, c *connection, args []string) error {
		if nounOf(args[0]) != "goal" {
			return domain.Problemf(domain.CodeInvalid, "%s is a task, which has no criteria to prove", args[0]).Then("See the goals with: agentos goal list")
		}
		if output == "-" {
			return domain.Problemf(domain.CodeInvalid, "a proof is written to a file, so that no part of one passes for the whole").Then("Name a file with -o.")
		}
		out, err := c.export(ctx, args[0], cmp.Or(output, args[0]+".proof.tar"), force, noCode)
		if err != nil {
			return err
		}
		holds := "the goal's events and logs"
		if out.HasCode {
			holds = "the goal's events and logs, and the code with its history"
		}
		return s.print(out, fmt.Sprintf("Wrote %s (%s). %s.\nIt holds %s.\n\nCheck it:   agentos verify %[1]s\nElsewhere:  agentos verify %[1]s --key FILE, with the key from: agentos proof key",
			out.File, humanize.IBytes(uint64(out.Size)), outcome(out.Report), holds))
	})
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "the `FILE` to write (default GOAL.proof.tar)")
	flags.BoolVar(&force, "force", false, "replace the file if it exists")
	flags.BoolVar(&noCode, "no-code", false, "leave the repositories out; the checks cannot then be repeated")
	command.AddCommand(s.command("key", "Print the public key that verifies this server's proofs", func(ctx context.Context, c *connection, _ []string) error {
		key, err := client.Get[api.ProofKey](ctx, c.Client, "/proofs/key")
		if err != nil {
			return err
		}
		return s.print(key, indent(key.PEM, ""))
	}))
	return command
}

// export gives the file its name only once it is whole, and verifies.
func (c *connection) export(ctx context.Context, goalID, file string, force, noCode bool) (out exported, _ error) {
	err := writeDownload(file, "proof", force, func(draft *os.File) error {
		if err := c.Download(ctx, fmt.Sprintf("%s?noCode=%t", pathOf(goalID, "proof"), noCode), draft); err != nil {
			return err
		}
		key, err := client.Get[api.ProofKey](ctx, c.Client, "/proofs/key")
		if err != nil {
			return err
		}
		keys, err := proof.ParseKeys("the server's key", []byte(key.PEM))
		if err != nil {
			return err
		}
		size, err := draft.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		verified, err := proof.Verify(ctx, io.NewSectionReader(draft, 0, size), keys)
		if err == nil {
			out = exported{file, size, verified.Report()}
		}
		return err
	})
	return out, err
}
