package app

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"agentos/internal/blob"
	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/repo"
	"agentos/internal/secret"
	"agentos/internal/settings"
	"agentos/internal/store"
)

const (
	sqliteFile = "agentos.db"
	blobsDir   = "blobs"
	mirrorsDir = "repos"
	// movedFile is what sqliteFile is called once PostgreSQL has taken over.
	movedFile = sqliteFile + ".moved"
	// foundedFile is in a cluster's folder once all else is. Reading it proves a node's key.
	foundedFile = "founded"
)

// state is all that a server keeps.
type state struct {
	db      *store.Store
	blobs   *blob.Store
	mirrors *repo.Mirrors
	// private is the home or, if clustered, the folder that the nodes share.
	private   secret.Folder
	clustered bool
}

// openState leaves db to be closed, unless it fails.
func openState(ctx context.Context, options cli.ServeOptions, redactor *redact.Redactor) (s state, err error) {
	dir := options.Home
	s = state{mirrors: repo.NewMirrors(dir.Path(mirrorsDir)), private: secret.Disk(dir), clustered: options.ClusterKey != ""}
	if s.clustered && (options.DatabaseURL == "" || options.BlobsURL == "") {
		return s, domain.Problemf(domain.CodeSettings, "a cluster needs PostgreSQL and a bucket").Then("Set AGENTOS_DATABASE_URL and AGENTOS_BLOBS_URL too, or unset AGENTOS_CLUSTER_KEY.")
	}
	if options.DatabaseURL == "" && exists(dir.Path(movedFile)) {
		return s, domain.Problemf(domain.CodeSettings, "the state in %s has moved to PostgreSQL", dir).
			Then("Set AGENTOS_DATABASE_URL. To go back to the state as it was then, rename %s to %s.", movedFile, sqliteFile)
	}
	if s.blobs, err = blob.OpenURL(ctx, options.BlobsURL, dir.Path(blobsDir), redactor); err != nil {
		return s, err
	}
	s.db, err = store.Open(ctx, store.Config{URL: options.DatabaseURL, Path: dir.Path(sqliteFile), Blobs: s.blobs, Redactor: redactor, Silence: options.Lease / 2})
	if err != nil {
		return s, err
	}
	if s.clustered {
		s.mirrors.Share(s.db, s.blobs)
		s.private, err = secret.Shared(s.db, options.ClusterKey)
	} else if _, missing := s.db.SharedFile(ctx, foundedFile); missing == nil {
		err = domain.Problemf(domain.CodeSettings, "the database is a cluster's").Then("Set AGENTOS_CLUSTER_KEY and AGENTOS_BLOBS_URL as its other nodes have them.")
	}
	if err == nil {
		err = dir.Stamp()
	}
	if err != nil {
		err = errors.Join(err, s.db.Close())
	}
	return s, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// openSettings also joins the cluster, or founds it on an empty database.
func (s state) openSettings(ctx context.Context, options cli.ServeOptions) (*settings.File, error) {
	if !s.clustered {
		return settings.Open(options.Home.Path(settings.FileName))
	}
	unlock, err := s.db.Exclusive(ctx, foundedFile)
	if err != nil {
		return nil, err
	}
	defer unlock()
	founded, err := s.founded()
	if err == nil && !founded {
		err = s.found(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	return settings.OpenShared(s.private, s.db)
}

func (s state) founded() (bool, error) {
	switch _, err := s.private.Read(foundedFile); {
	case errors.Is(err, secret.ErrOtherKey):
		return false, domain.Problemf(domain.CodeSettings, "AGENTOS_CLUSTER_KEY is not this cluster's").Then("Give every node the key that the first one had.")
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	default:
		return err == nil, err
	}
}

func (s state) found(ctx context.Context, options cli.ServeOptions) error {
	if projects, err := s.db.Projects(ctx); err != nil {
		return err
	} else if len(projects) > 0 || exists(options.Home.Path(sqliteFile)) {
		return domain.Problemf(domain.CodeSettings, "there is a lone server's state, which the cluster does not have yet").
			Then("On that server's machine, with these same variables, run: agentos move")
	}
	_, err := s.shareFiles(options)
	return err
}
