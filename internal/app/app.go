// Package app is the one place where the server's parts are wired together.
package app

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"agentos/internal/api"
	"agentos/internal/attempt"
	"agentos/internal/authority"
	"agentos/internal/backend/managed"
	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/evaluate"
	"agentos/internal/files"
	"agentos/internal/gateway/model"
	"agentos/internal/gateway/outside"
	"agentos/internal/github"
	"agentos/internal/home"
	"agentos/internal/intake"
	"agentos/internal/learn"
	"agentos/internal/memory"
	"agentos/internal/metrics"
	"agentos/internal/notify"
	"agentos/internal/postmortem"
	"agentos/internal/project"
	"agentos/internal/proof"
	"agentos/internal/pulls"
	"agentos/internal/redact"
	"agentos/internal/retain"
	"agentos/internal/secret"
	"agentos/internal/settings"
	"agentos/internal/store"
	"agentos/internal/target"
	"agentos/internal/target/worker"
	"agentos/internal/trigger"
	"agentos/internal/workspace"
	"agentos/web"
)

// Names in a home.
const (
	nodeFile       = "node"
	secretsDir     = "secrets"
	checkpointsDir = "secrets/checkpoints"
)

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Serve runs the server until ctx ends or it is asked to stop.
func Serve(ctx context.Context, options cli.ServeOptions) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	release, err := options.Home.Own(ctx)
	if err != nil {
		return err
	}
	defer release()
	site, err := listenHTTPS(options)
	if err != nil {
		return err
	}
	if site.Listener != nil {
		defer site.Close()
		options.Listen = "" // commands on this machine still come by loopback
	}
	listener, err := listen(options)
	if err != nil {
		return err
	}
	defer listener.Close()
	self := home.Server{URL: reachableAt(listener), PID: os.Getpid(), Token: store.NewSecret(), Automatic: options.Automatic}

	parts, err := wire(ctx, options, self.URL, site.url)
	if err != nil {
		return err
	}
	defer parts.Store.Close()
	parts.LocalToken, parts.Stop, parts.Stopping = self.Token, stop, ctx.Done()
	server := &http.Server{Handler: parts.Handler(), ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}

	var duties sync.WaitGroup
	// Workers stay linked until their attempts are saved.
	linked, unlink := context.WithCancel(context.WithoutCancel(ctx))
	duties.Go(func() { parts.Workers.Run(linked) })
	duties.Go(func() { parts.Engine.Run(ctx); unlink() })
	for what, catchUp := range parts.catchUps {
		duties.Go(func() { follow(ctx, parts.Store, what, catchUp) })
	}
	duties.Go(func() { parts.Routines.Run(ctx) })
	duties.Go(func() { parts.watcher.Run(ctx, parts.Routines) })
	duties.Go(func() { parts.Postmortems.Run(ctx) })
	duties.Go(func() { tidy(ctx, parts, options.Grace) })
	duties.Go(func() { prune(ctx, parts.Pruner, parts.Intake.Settings) })
	duties.Go(func() { learnKeys(ctx, parts.Store, parts.Intake) })
	duties.Go(func() { parts.Notifier.Run(ctx) })
	var serving errgroup.Group
	serve := func(on net.Listener) {
		serving.Go(func() error {
			defer stop()
			if err := server.Serve(on); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	if serve(listener); site.Listener != nil {
		serve(site)
		go site.fetchCertificate() // it cannot be interrupted, and ends with the process
	}
	withdraw, err := options.Home.Announce(self)
	if err == nil {
		slog.Info("serving", "url", self.URL, "home", options.Home, "version", cli.Version())
		options.Ready(self)
		debug.FreeOSMemory() // an idle server would keep the garbage of its start for minutes
		<-ctx.Done()
		withdraw()
	}
	stop()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if server.Shutdown(patience) != nil {
		_ = server.Close()
	}
	duties.Wait()
	slog.Info("stopped")
	return errors.Join(err, serving.Wait())
}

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
	vault, err := secret.OpenVaultIn(kept.private.In(secretsDir), db, redactor)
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
	agents := &attempt.Agents{
		Store: db, Blobs: blobs, Workspaces: workspaces, Backends: backends, Keys: keys, Client: model.NewClient(), Troubles: &model.Troubles{},
		Permits: permits, Files: shared, Lessons: lessons, Outside: dialer, Checkpoints: checkpoints,
		Settings: func() attempt.Settings {
			s := config.Current()
			return attempt.Settings{
				Providers: s.Providers(), DailyCap: domain.Money(s.DailyBudget),
				Idle: s.Sandbox.Idle.Std(), Wait: s.Sandbox.Wait.Std(), OutputBytes: int64(s.Sandbox.Output),
				Lifetime: s.Sandbox.Lifetime.Std(), Checkpoint: s.Sandbox.Checkpoint.Std(),
			}
		},
	}
	checks := &evaluate.Checks{Store: db, Blobs: blobs, Workspaces: workspaces, Permits: permits}
	loop := engine.New(engine.Config{
		Store: db, Redactor: redactor, Offer: goals, Doors: agents.Troubles, Node: node, LeaseTime: options.Lease, Now: now,
		Slots: func() int { return config.Current().Concurrency },
		Executors: map[domain.AttemptKind]attempt.Executor{
			domain.KindAgent: agents, domain.KindBaseline: checks, domain.KindCheck: checks,
			domain.KindMerge: attempt.Merges{Mirrors: mirrors}, domain.KindFetch: attempt.Fetches{Mirrors: mirrors, Permits: permits},
			domain.KindPush: attempt.Pushes{Mirrors: mirrors, Permits: permits}, domain.KindPublish: pulls.Publisher{Store: db, GitHub: remotes},
			domain.KindDelivery: attempt.Deliveries{Mirrors: mirrors, Permits: permits},
		},
	})
	measured := metrics.New(metrics.Config{
		Store: db, Targets: targets.all, Version: cli.Version(), Node: node, Now: now, DailyCap: func() domain.Money { return domain.Money(config.Current().DailyBudget) },
	})
	for kind, executor := range loop.Executors {
		if kind.NeedsSandbox() {
			executor = attempt.OnTargets{Executor: executor, Targets: targets.all}
		}
		loop.Executors[kind] = measured.Timed(executor)
	}
	watcher := &pulls.Watcher{Store: db, Engine: loop, Projects: projects, GitHub: remotes, Now: now}
	return parts{workspaces: workspaces, watcher: watcher, workerCame: workerCame, catchUps: kept.duties(config, vault, backends), Server: &api.Server{
		Machines: api.Machines{Workers: workers, Metrics: measured, Installed: kept.installed},
		Store:    db, Engine: loop, Intake: goals, Projects: projects, Vault: vault, Files: shared, Outside: dialer,
		Redactor: redactor, Version: cli.Version(), Now: now, Transcript: checkpoints.Transcript,
		Routines: &trigger.Service{
			Store: db, Engine: loop, Intake: goals, Projects: projects, Vault: vault, Look: watcher.Look, Now: now,
			Address: func() string { return cmp.Or(publicURL(), ownURL) },
			Slots:   loop.Slots, DailyCap: func() domain.Money { return domain.Money(config.Current().DailyBudget) },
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
			Bundle: web.Bundle(), OwnURL: ownURL, PublicURL: publicURL, Pruner: &retain.Pruner{Store: db, Blobs: blobs, Mirrors: mirrors},
			Notifier: &notify.Service{
				Store: db, Vault: vault, PublicURL: publicURL, Now: now, Client: notify.NewClient(func() []string { return config.Current().PushHosts }),
			},
		},
	}}, nil
}

// newRedactor knows the credentials in the server's environment, whether or not it uses them.
func newRedactor(options cli.ServeOptions) *redact.Redactor {
	redactor := redact.New()
	redactor.Add(options.ClusterKey)
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "XAI_API_KEY"} {
		redactor.Add(os.Getenv(name))
	}
	// With its user, since a password alone may be a common word such as "postgres".
	for _, address := range []string{options.DatabaseURL, os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy"), os.Getenv("HTTP_PROXY"), os.Getenv("http_proxy")} {
		if parsed, err := url.Parse(address); err == nil {
			if _, has := parsed.User.Password(); has {
				redactor.Add(parsed.User.String() + "@" + parsed.Host)
			}
		}
	}
	return redactor
}

// nodeName is kept in the home, whose lock makes sure that no two live servers share it.
func nodeName(dir home.Home) (string, error) {
	name, err := os.ReadFile(dir.Path(nodeFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(name) == 0 {
		name = []byte(store.NewID("n"))
		err = os.WriteFile(dir.Path(nodeFile), name, 0o600)
	}
	return string(name), err
}

// listen moves to a free port only if the operator chose none.
func listen(options cli.ServeOptions) (net.Listener, error) {
	listener, err := net.Listen("tcp", cmp.Or(options.Listen, cli.DefaultAddress))
	if err != nil && options.Listen == "" {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, domain.Problemf(domain.CodeSettings, "cannot listen: %v", err).Then("Choose another address, such as --listen 127.0.0.1:7421.")
	}
	return listener, nil
}

func reachableAt(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
