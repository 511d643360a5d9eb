package app

import (
	"cmp"
	"context"
	"errors"

	"agentos/internal/api"
	"agentos/internal/attempt"
	"agentos/internal/authority"
	"agentos/internal/backend"
	"agentos/internal/backend/acp"
	"agentos/internal/backend/claude"
	"agentos/internal/backend/codex"
	"agentos/internal/backend/command"
	"agentos/internal/backend/managed"
	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/evaluate"
	"agentos/internal/files"
	"agentos/internal/gateway/model"
	"agentos/internal/gateway/outside"
	"agentos/internal/github"
	"agentos/internal/intake"
	"agentos/internal/learn"
	"agentos/internal/memory"
	"agentos/internal/metrics"
	"agentos/internal/notify"
	"agentos/internal/postmortem"
	"agentos/internal/project"
	"agentos/internal/proof"
	"agentos/internal/pulls"
	"agentos/internal/retain"
	"agentos/internal/secret"
	"agentos/internal/settings"
	"agentos/internal/target"
	"agentos/internal/target/worker"
	"agentos/internal/trigger"
	"agentos/internal/workspace"
	"agentos/web"
)

type parts struct {
	*api.Server
	workspaces *workspace.Manager
	watcher    *pulls.Watcher
	workerCame <-chan struct{}
	catchUps   map[string]func(context.Context) error
}

func wire(ctx context.Context, options cli.ServeOptions, ownURL, siteURL string) (_ parts, err error) {
	dir, redactor := options.Home, newRedactor(options)
	startLog(options.Logs, redactor)
	node, err := nodeName(dir)
	if err != nil {
		return parts{}, err
	}
	kept, err := openState(ctx, options, redactor)
	if err != nil {
		return parts{}, err
	}
	db, blobs, mirrors := kept.db, kept.blobs, kept.mirrors
	defer func() {
		if err != nil {
			err = errors.Join(err, db.Close())
		}
	}()
	config, err := kept.openSettings(ctx, options)
	if err != nil {
		return parts{}, err
	}
	workerCame := make(chan struct{}, 1)
	workers := &worker.Hub{Store: db, Node: node, Silence: options.Lease / 2, Grace: options.Grace, Now: now, Stopping: ctx.Done(), Came: workerCame}
	if err := workers.Refresh(ctx); err != nil {
		return parts{}, err
	}
	targets, err := newPlaces(machine{dir, node}, config, workers)
	if err != nil {
		return parts{}, err
	}
	keys, backends := secret.NewKeys(redactor, !options.Automatic), newBackends(dir.Path("harness"))
	backends[managed.Name] = managed.Backend{Enabled: func() bool { return config.Current().Routing.ManagedAgents }}
	if err := project.EnsureDefault(ctx, db, now()); err != nil {
		return parts{}, err
	}
	vault, err := secret.OpenVault(kept.private.In(secretsDir), db, redactor)
	if err != nil {
		return parts{}, err
	}
	projects, shared, dialer := project.NewService(db), files.New(db, blobs), outside.NewDialer(vault)
	dialer.Relay = kept.relay()
	issuer := &authority.Issuer{Store: db, Projects: projects, Organization: func() domain.Policy { return config.Current().Policy }}
	remotes := &github.Access{Issuer: issuer, Vault: vault, Redactor: redactor}
	permits := attempt.Permits{Issuer: issuer, Vault: vault, Remotes: remotes}
	goals := &intake.Intake{
		Home: dir, Settings: config, Blobs: blobs, Mirrors: mirrors, Keys: keys, Stored: &secret.ProviderKeys{Vault: vault, Keys: keys}, Vault: vault, Issuer: issuer, Remotes: remotes, Backends: backends,
		Places: targets.all, Targets: targets.described, Own: options.Env, Automatic: options.Automatic,
	}
	// Runs that go on after a restart need the key. A wrong address is reported with the first goal.
	_, _ = goals.Providers(nil)
	publicURL := func() string { return cmp.Or(string(config.Current().PublicURL), siteURL) }
	dailyCap := func() domain.Money { return domain.Money(config.Current().DailyBudget) }
	workspaces := &workspace.Manager{
		Targets: targets.all, Spent: db.Spent, Mirrors: mirrors, Dir: dir.Path("setups"),
		Never: func() []string { return append(keys.Providers(), ownURL, cmp.Or(publicURL(), ownURL)) },
		Limits: func() target.Limits {
			s := config.Current().Sandbox
			return target.Limits{MemoryBytes: int64(s.Memory), Processes: s.Processes, DiskBytes: int64(s.Disk)}
		},
	}
	lessons := &learn.Service{Store: db, Projects: projects, Memory: &memory.Service{Store: db, Projects: projects, Now: now}, Now: now}
	checkpoints := attempt.Checkpoints{Blobs: blobs, Sealer: secret.Sealer{Dir: kept.private.In(checkpointsDir)}}
	disk := &attempt.Disk{Dir: string(dir), Stopping: ctx.Done()}
	agents := &attempt.Agents{
		Store: db, Blobs: blobs, Workspaces: workspaces, Backends: backends, Keys: keys, Client: model.NewClient(), Troubles: &model.Troubles{},
		Permits: permits, Files: shared, Lessons: lessons, Outside: dialer, Checkpoints: checkpoints, Disk: disk,
		Settings: func() attempt.Settings {
			s := config.Current()
			return attempt.Settings{
				Providers: s.Providers(), DailyCap: domain.Money(s.DailyBudget),
				Idle: s.Sandbox.Idle.Std(), Wait: s.Sandbox.Wait.Std(), OutputBytes: int64(s.Sandbox.Output), StoredBytes: int64(s.Sandbox.Disk),
				Lifetime: s.Sandbox.Lifetime.Std(), Checkpoint: s.Sandbox.Checkpoint.Std(),
			}
		},
	}
	checks := &evaluate.Checks{Store: db, Blobs: blobs, Workspaces: workspaces, Permits: permits}
	loop := engine.New(engine.Config{
		Store: db, Redactor: redactor, Offer: goals, Doors: agents.Troubles, Node: node, LeaseTime: options.Lease, Now: now, Disk: disk,
		Slots: func() int { return config.Current().Concurrency },
		Executors: map[domain.AttemptKind]attempt.Executor{
			domain.KindAgent: agents, domain.KindBaseline: checks, domain.KindCheck: checks,
			domain.KindMerge: attempt.Merges{Mirrors: mirrors}, domain.KindFetch: attempt.Fetches{Mirrors: mirrors, Permits: permits},
			domain.KindPush: attempt.Pushes{Mirrors: mirrors, Permits: permits}, domain.KindPublish: pulls.Publisher{Store: db, GitHub: remotes},
			domain.KindDelivery: attempt.Deliveries{Mirrors: mirrors, Permits: permits},
		},
	})
	measured := metrics.New(metrics.Config{
		Store: db, Targets: targets.all, Version: cli.Version(), Node: node, Now: now, DailyCap: dailyCap,
	})
	for kind, executor := range loop.Executors {
		if kind.NeedsSandbox() {
			executor = attempt.OnTargets{Executor: executor, Targets: targets.all}
		}
		loop.Executors[kind] = measured.Timed(attempt.OnDisk{Executor: executor, Disk: disk})
	}
	pruner := &retain.Pruner{Store: db, Blobs: blobs, Mirrors: mirrors, MakeRoom: disk.MakeRoomToPrune}
	watcher := &pulls.Watcher{Store: db, Engine: loop, Projects: projects, GitHub: remotes, Now: now}
	return parts{workspaces: workspaces, watcher: watcher, workerCame: workerCame, catchUps: kept.duties(config, vault, backends), Server: &api.Server{
		Machines: api.Machines{Workers: workers, Metrics: measured, Installed: kept.installed},
		Store:    db, Engine: loop, Intake: goals, Projects: projects, Vault: vault, Files: shared, Outside: dialer,
		Redactor: redactor, Version: cli.Version(), Now: now, Transcript: checkpoints.Transcript,
		Routines: &trigger.Service{
			Store: db, Engine: loop, Intake: goals, Projects: projects, Vault: vault, Look: watcher.Look, Now: now,
			Address: func() string { return cmp.Or(publicURL(), ownURL) },
			Slots:   loop.Slots, DailyCap: dailyCap,
		},
		Lessons: lessons,
		Postmortems: &postmortem.Service{
			Store: db, Engine: loop, Intake: goals, Lessons: lessons, Workspaces: workspaces, Redactor: redactor, Now: now,
			Settings: func() settings.Postmortems { return config.Current().Postmortems },
		},
		Proofs: &proof.Service{
			Home: dir, Private: kept.private, Store: db, Blobs: blobs, Vault: vault, Redactor: redactor, Workspaces: workspaces, Intake: goals, Version: cli.Version(), Now: now,
		},
		Web: api.Web{
			Bundle: web.Bundle(), OwnURL: ownURL, PublicURL: publicURL, Pruner: pruner, Backups: kept.backups(options, pruner, redactor),
			Notifier: &notify.Service{
				Store: db, Vault: vault, PublicURL: publicURL, Now: now, Client: notify.NewClient(func() []string { return config.Current().PushHosts }),
			},
		},
	}}, nil
}

// newBackends returns those that run in a sandbox, with their harnesses under dir.
func newBackends(dir string) map[string]backend.Backend {
	backends := map[string]backend.Backend{command.Name: command.Backend{}, acp.Name: acp.Custom{}}
	for _, b := range []backend.Installable{claude.Backend{Dir: dir}, codex.Backend{Dir: dir}, acp.Grok(dir), acp.Opencode(dir)} {
		backends[b.Harness().Backend] = b
	}
	return backends
}
