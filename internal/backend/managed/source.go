package managed

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/workspace"
)

var (
	//go:embed pack.sh
	packScript string
	//go:embed start.sh
	startScript string
	//go:embed save.sh
	saveScript string
	//go:embed apply.sh
	applyScript string
)

const (
	// kit is the folder of the scripts and bundles, at the same path in both sandboxes.
	kit         = workspace.Private + "/hosted"
	saveCommand = "sh " + kit + "/save.sh"
	// maxSource bounds an upload, which the SDK holds in memory.
	maxSource = 256 << 20

	saveReminder = "Your changes reach AgentOS only through `" + saveCommand + "`. Run it as your last command."
)

var errTooLarge = domain.Problemf(domain.CodeTooLarge, "the source and attachments are over the limit of 256 MiB for Claude Managed Agents").Then("Use a local runner.")

// bounded is a buffer of up to maxSource bytes.
type bounded struct{ content bytes.Buffer }

func (b *bounded) Write(p []byte) (int, error) {
	if b.content.Len()+len(p) > maxSource {
		return 0, errTooLarge
	}
	return b.content.Write(p)
}

// pack makes the upload inside our own sandbox, which holds no credential and no other run's work.
func (r *run) pack(ctx context.Context) (io.Reader, error) {
	var repos strings.Builder
	args := []string{"/bin/sh", "-c", packScript, "sh", kit}
	for i, c := range r.Checkouts {
		access := "read"
		if c.Write {
			access = "write"
		}
		fmt.Fprintln(&repos, i, r.From[c.Repo.Name], access, c.Mount)
		args = append(args, c.Mount, c.Base)
	}
	for name, content := range map[string]string{"repos": repos.String(), "start.sh": startScript, "save.sh": saveScript} {
		if err := r.Sandbox.WriteFile(ctx, kit+"/"+name, 0o644, strings.NewReader(content)); err != nil {
			return nil, err
		}
	}
	var packed bounded
	said := r.Log.Capture(2 << 10)
	code, err := r.Sandbox.Run(ctx, link.Command{Args: args, Env: r.Env, Stdout: &packed, Stderr: said})
	if err == nil && code != 0 {
		err = errors.New("the source could not be packed: " + string(said.Bytes()))
	}
	return &packed.content, err
}

func (r *run) writes() bool {
	return slices.ContainsFunc(r.Checkouts, func(c domain.Checkout) bool { return c.Write })
}

// firstMessage tells the agent how its sandbox differs from one of ours, and then its brief.
func (r *run) firstMessage() string {
	steps := []string{
		fmt.Sprintf("Before anything else, run: `mkdir -p %s && tar -xof /mnt/session/uploads/%s -C %[1]s && sh %[3]s/start.sh`", workspace.Private, r.Remote.Source, kit),
		"Then work in " + r.Dir + ". Give AgentOS's tools the content of a file, as they cannot read it from here.",
		"$AGENTOS_ATTACHMENTS stands for " + workspace.Attached + ".",
	}
	for _, c := range r.Checkouts {
		if c.Setup.Command != "" {
			steps = append(steps, fmt.Sprintf("No dependencies are installed. In %s they are set up with: `%s`", c.Mount, c.Setup.Command))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		steps = append(steps, fmt.Sprintf("Set the variable %s to %q where you need it.", name, r.Variables[name]))
	}
	if r.writes() {
		steps = append(steps, saveReminder)
	}
	return r.Log.Redactor.String("# This sandbox\n\n- "+strings.Join(steps, "\n- ")) + "\n\n" + r.Brief
}
