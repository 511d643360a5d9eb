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
	"os"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/store"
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
	release, err := own(ctx, options.Home)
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
	self := home.Server{URL: reachableAt(listener), PID: os.Getpid(), Token: store.NewSecret(), Automatic: options.Automatic, Version: cli.Version()}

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
	duties.Go(func() { parts.Engine.Disk.HoldBallast(ctx) })
	duties.Go(func() { parts.Routines.Run(ctx) })
	duties.Go(func() { parts.watcher.Run(ctx, parts.Routines) })
	duties.Go(func() { parts.Postmortems.Run(ctx) })
	duties.Go(func() { tidy(ctx, parts, options.Grace) })
	duties.Go(func() { prune(ctx, parts.Pruner, parts.Intake.Settings) })
	if options.ClusterKey == "" {
		// Made now, the key can be copied at once, and a disk that fills up later does not rule out a first backup.
		duties.Go(func() { _ = parts.Backups.EnsureKey() }) // a backup says what is wrong with it
	}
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
