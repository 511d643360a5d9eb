package app

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"

	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/redact"
	"agentos/internal/settings"
	"agentos/internal/target"
	"agentos/internal/target/worker"
	"agentos/internal/toolchain"
)

// Work runs a worker until ctx ends and it has drained.
func Work(ctx context.Context, options cli.WorkOptions) error {
	dir := options.Home
	release, err := dir.Own(ctx)
	if err != nil {
		return domain.Problemf(domain.CodeConflict, "cannot work in %s: %v", dir, err).Then("Give each worker an AGENTOS_HOME of its own.")
	}
	defer release()
	startLog(options.Logs, redact.New())
	config, err := settings.Open(dir.Path(settings.FileName))
	if err != nil {
		return err
	}
	node, err := nodeName(dir)
	if err != nil {
		return err
	}
	own, err := machine{dir, node}.ownTarget()
	if err != nil {
		return err
	}
	env := intake.Here()
	discover := func() (domain.Toolchain, error) { return toolchain.Discover(env, string(dir)) }
	offer, current := options.Offer, config.Current()
	offer.Instance, offer.Version, offer.Arch = node, cli.Version(), runtime.GOARCH
	offer.Capacity, offer.MemoryBytes = cmp.Or(offer.Capacity, current.Concurrency), int64(current.Sandbox.Memory)
	if err := worker.CheckOffer("worker", offer); err != nil {
		return err
	}
	info, err := own.Target.Probe(ctx)
	if err != nil {
		return err
	}
	offer.Sandbox = domain.Headline(info.Version, 100)
	if _, offer.Images = own.Target.(target.Furnisher); !offer.Images {
		tools, err := discover()
		if err != nil {
			return err
		}
		offer.Tools = toolchain.Programs(tools)
	}
	defer slog.Info("stopped")
	return (&worker.Worker{
		URLs: options.URLs, Token: options.Token, Name: options.Name, Offer: offer, Target: own.Target, Toolchain: discover, Programs: dir.Path("programs"), Drain: options.Drain,
	}).Run(ctx)
}
