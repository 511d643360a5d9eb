package app

import (
	"context"
	"errors"
	"fmt"
	"os"

	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/secret"
	"agentos/internal/settings"
	"agentos/internal/store"
)

// Move takes a home's state to PostgreSQL and, with a cluster's key, shares the rest. It says what it did.
func Move(ctx context.Context, options cli.ServeOptions) (steps []string, _ error) {
	if options.DatabaseURL == "" {
		return nil, domain.Problemf(domain.CodeInvalid, "there is no database to move to").Then("Set AGENTOS_DATABASE_URL, such as postgres://user:password@host/database.")
	}
	dir := options.Home
	if !exists(dir.Path(nodeFile)) {
		return nil, domain.Problemf(domain.CodeInvalid, "no server has kept its state in %s", dir).Then("Run this as the server's user, with its AGENTOS_HOME.")
	}
	release, err := own(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer release()
	redactor := newRedactor(options)
	startLog(options.Logs, redactor)
	return move(ctx, options, redactor)
}

// move is for the owner of the home.
func move(ctx context.Context, options cli.ServeOptions, redactor *redact.Redactor) (steps []string, _ error) {
	dir := options.Home
	s, err := openState(ctx, options, redactor)
	if err != nil {
		return nil, err
	}
	defer s.db.Close()
	if exists(dir.Path(sqliteFile)) {
		old, err := store.Open(ctx, store.Config{Path: dir.Path(sqliteFile), Blobs: s.blobs, Redactor: redactor})
		if err != nil {
			return nil, err
		}
		rows, err := old.CopyTo(ctx, s.db)
		if err = errors.Join(err, old.Close()); err != nil {
			return nil, err
		}
		if err := os.Rename(dir.Path(sqliteFile), dir.Path(movedFile)); err != nil {
			return nil, err
		}
		steps = append(steps, fmt.Sprintf("Copied %s to PostgreSQL. The old database is kept as %s.", domain.Count(int(rows), "row"), dir.Path(movedFile)))
	}
	if s.clustered {
		step, err := s.share(ctx, options)
		return append(steps, step), err
	}
	if len(steps) == 0 {
		steps = []string{"The state is in PostgreSQL already."}
	}
	return steps, nil
}

func (s state) share(ctx context.Context, options cli.ServeOptions) (step string, _ error) {
	if founded, err := s.founded(); founded || err != nil {
		return "The cluster has its state already.", err
	}
	blobs, err := s.blobs.Upload(ctx)
	if err != nil {
		return "", err
	}
	commits, err := s.mirrors.ShareAll(ctx)
	if err != nil {
		return "", err
	}
	files, err := s.shareFiles(options)
	return fmt.Sprintf("Shared %s, %s and %s of secrets, keys and settings.", domain.Count(blobs, "blob"), domain.Count(commits, "commit"), domain.Count(files, "file")), err
}

// shareFiles copies the home's private files into the cluster's folder, and so founds the cluster.
func (s state) shareFiles(options cli.ServeOptions) (count int, _ error) {
	if _, err := settings.Open(options.Home.Path(settings.FileName)); err != nil {
		return 0, err
	}
	files, err := homeFiles(secret.Disk(options.Home))
	if err == nil {
		err = writePrivate(s.private, files)
	}
	if err != nil {
		return 0, err
	}
	return len(files), s.private.Write(foundedFile, nil, true)
}
