package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"agentos/internal/backup"
	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/durable"
	"agentos/internal/home"
	"agentos/internal/proof"
	"agentos/internal/secret"
	"agentos/internal/settings"
)

// restoringFile is in a home from before a restore's first write until after its last.
const restoringFile = "restoring"

var (
	// restoredNames are all that a restore makes in a home.
	restoredNames = []string{
		sqliteFile, sqliteFile + "-wal", sqliteFile + "-shm", movedFile, blobsDir, mirrorsDir, secretsDir, settings.FileName, proof.KeyFile, nodeFile, home.FormatFile,
	}
	// statelessNames may be in a home that has no server's state, as may the hidden files of a user whose home folder it is.
	statelessNames = []string{"server.lock", "start.lock", "server.log", "server.log.1", "login.json", "open.html", "harness", "demo", "worker", "lost+found"}
)

// own makes this process the server of a home, unless a restore was broken off in it.
func own(ctx context.Context, dir home.Home) (release func(), err error) {
	if release, err = dir.Own(ctx); err == nil && exists(dir.Path(restoringFile)) {
		release()
		return nil, domain.Problemf(domain.CodeConflict, "a restore into %s was broken off", dir).Then("Run agentos restore again. With PostgreSQL, give it an empty database.")
	}
	return release, err
}

// Restore makes an empty home the one that a backup was taken of, on the database and the blob store of the options.
func Restore(ctx context.Context, options cli.RestoreOptions) (restored cli.Restored, err error) {
	dir := options.Home
	if dir.Owned() {
		return restored, domain.Problemf(domain.CodeConflict, "a server is running for %s", dir).Then("End it with agentos stop and move the folder away, or set AGENTOS_HOME to a new one.")
	}
	if err := requireEmpty(dir); err != nil {
		return restored, err
	}
	archive, private, err := options.Open(ctx)
	if err != nil {
		return restored, err
	}
	for name := range private {
		if !isPrivateFile(name) {
			return restored, domain.Problemf(domain.CodeConflict, "the backup holds %q, which no server wrote", name).Then("Use another backup. Nothing was changed.")
		}
	}
	release, err := dir.Own(ctx)
	if err != nil {
		return restored, err
	}
	defer release()
	if err := requireEmpty(dir); err != nil { // a server may have come and gone
		return restored, err
	}
	if err := errors.Join(durable.WriteFile(dir.Path(restoringFile), true, nil, 0o600), discard(dir)); err != nil {
		return restored, err
	}
	restored, err = restore(ctx, options, archive, private)
	switch {
	case err == nil:
		err = os.RemoveAll(dir.Path(movedFile))
	case exists(dir.Path(movedFile)):
		// PostgreSQL has the tables, so the way on is forward.
		err = domain.Problemf(domain.CodeUnreachable, "all is restored, but could not be shared with the cluster: %v", err).Then("Mend that, and run: agentos move")
	default:
		if failed := discard(dir); failed != nil {
			return restored, errors.Join(err, failed)
		}
	}
	return restored, errors.Join(err, os.Remove(dir.Path(restoringFile)), durable.SyncFolder(string(dir)))
}

// requireEmpty takes what a restore that was broken off has left for nothing.
func requireEmpty(dir home.Home) error {
	entries, err := os.ReadDir(string(dir))
	if errors.Is(err, fs.ErrNotExist) || exists(dir.Path(restoringFile)) {
		return nil
	}
	for _, entry := range entries {
		if !slices.Contains(statelessNames, entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			return domain.Problemf(domain.CodeConflict, "%s is not empty: it has %s", dir, entry.Name()).
				Then("Move the folder away, or set AGENTOS_HOME to a new one. Nothing was changed.")
		}
	}
	return err
}

func discard(dir home.Home) (err error) {
	for _, name := range restoredNames {
		err = errors.Join(err, os.RemoveAll(dir.Path(name)))
	}
	return err
}

// restore makes a lone server's home on SQLite, and then moves it as the operator could.
func restore(ctx context.Context, options cli.RestoreOptions, archive *backup.Archive, private map[string][]byte) (restored cli.Restored, _ error) {
	redactor := newRedactor(options.ServeOptions)
	startLog(options.Logs, redactor)
	if options.DatabaseURL != "" || options.ClusterKey != "" {
		target, err := openState(ctx, options.ServeOptions, redactor)
		if err == nil {
			err = errors.Join(target.db.RequireEmpty(ctx), target.db.Close())
		}
		if err != nil {
			return restored, err
		}
	}
	if err := archive.LoadDatabase(ctx, options.Home.Path(sqliteFile)); err != nil {
		return restored, err
	}
	lone := options.ServeOptions
	lone.DatabaseURL, lone.ClusterKey = "", ""
	s, err := openState(ctx, lone, redactor)
	if err != nil {
		return restored, err
	}
	restored, err = s.fill(ctx, options, archive, private)
	if err = errors.Join(err, s.db.Close()); err == nil && options.DatabaseURL != "" {
		_, err = move(ctx, options.ServeOptions, redactor)
	}
	return restored, err
}

// fill gives a state that has the backup's tables all the rest.
func (s state) fill(ctx context.Context, options cli.RestoreOptions, archive *backup.Archive, private map[string][]byte) (restored cli.Restored, err error) {
	restored.Manifest = archive.Manifest
	if options.WithoutKey {
		restored.LostSecrets, err = secret.ForgetEncrypted(ctx, s.db, now())
	} else {
		err = archive.LoadMirrors(ctx, s.mirrors, options.Keys)
	}
	if err != nil {
		return restored, err
	}
	// The name is new: the server that the backup is of may still run, and its volumes are not this one's to remove.
	node, err := nodeName(options.Home)
	if err == nil {
		err = writePrivate(s.private, private)
	}
	if err == nil {
		restored.Rewound, err = archive.Rewind(ctx, s.db, node, now)
	}
	if err != nil {
		return restored, err
	}
	// Last, as what reaches a bucket cannot be taken back.
	return restored, archive.LoadBlobs(ctx, s.blobs)
}
