package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"agentos/internal/backup"
	"agentos/internal/cli"
	"agentos/internal/proof"
	"agentos/internal/redact"
	"agentos/internal/retain"
	"agentos/internal/secret"
	"agentos/internal/settings"
)

// privateFiles match the secrets, keys and settings of a home. Certificates are left out, as they are issued anew.
var privateFiles = []string{settings.FileName, proof.KeyFile, secretsDir + "/*.age", secretsDir + "/key.txt", checkpointsDir + "/key.txt", backup.KeyFile}

func isPrivateFile(name string) bool {
	return slices.ContainsFunc(privateFiles, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are sound
		return matched
	})
}

// homeFiles reads the private files on this machine.
func homeFiles(dir secret.Disk) (map[string][]byte, error) {
	var names []string
	for _, pattern := range privateFiles {
		found, _ := fs.Glob(os.DirFS(string(dir)), pattern) // the patterns are sound
		names = append(names, found...)
	}
	return readPrivate(dir, names)
}

func readPrivate(from secret.Folder, names []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isPrivateFile(name) }) {
		content, err := from.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // a secret that has just been deleted
		}
		if err != nil {
			return nil, err
		}
		files[name] = content
	}
	return files, nil
}

func writePrivate(to secret.Folder, files map[string][]byte) error {
	for name, content := range files {
		if err := to.In(path.Dir(name)).Write(path.Base(name), content, true); err != nil {
			return err
		}
	}
	return nil
}

func (s state) backups(options cli.ServeOptions, pruner *retain.Pruner, redactor *redact.Redactor) *backup.Service {
	service := &backup.Service{
		Store: s.db, Blobs: s.blobs, Mirrors: s.mirrors, Pruner: pruner, Redactor: redactor, Version: cli.Version(), Now: now,
		Key: options.Home.Path(backup.KeyFile), Seal: secret.Sealer{Dir: s.private.In(backup.KeyDir)}.Seal,
		Private: func(context.Context) (map[string][]byte, error) { return homeFiles(secret.Disk(options.Home)) },
	}
	if s.clustered {
		service.Key, service.Seal = "AGENTOS_CLUSTER_KEY", backup.SealWith(options.ClusterKey)
		service.Private = func(ctx context.Context) (map[string][]byte, error) {
			names, err := s.db.SharedFileNames(ctx)
			if err != nil {
				return nil, err
			}
			return readPrivate(s.private, names)
		}
	}
	return service
}
