package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agentos/internal/backup"
	"agentos/internal/domain"
	"agentos/internal/durable"
	"agentos/internal/home"
)

// backedUp is what backup prints with --json.
type backedUp struct {
	File string `json:"file"`
	Size int64  `json:"size"`
	backup.Manifest
	// KeyCopy is this user's copy of the key, and Deleted the older backups that --keep has removed.
	KeyCopy string   `json:"keyCopy,omitempty"`
	Deleted []string `json:"deleted,omitempty"`
}

func (s *session) backupCommand() *cobra.Command {
	var output string
	var force bool
	var keep int
	command := s.command("backup", "Write all the server's state to one file, while it works", func(ctx context.Context, c *connection, _ []string) error {
		file := output
		if info, err := os.Stat(output); err == nil && info.IsDir() {
			file = filepath.Join(output, backup.FileName(time.Now()))
		} else if keep != 0 {
			return domain.Problemf(domain.CodeInvalid, "--keep is for a folder of backups, and %s is none", output).Then("Name a folder with -o.")
		}
		out, err := c.backUp(ctx, file, force)
		if err != nil {
			return err
		}
		if out.KeyCopy, err = copyBackupKey(c.home, out.Key); err != nil {
			s.notice("The key could not be copied out of the state folder: %v", err)
		}
		// An older one may have what this one lacks: a blob or, if the server's disk is not mounted, all there was.
		if keep > 0 && out.Runs == 0 && out.Blobs == 0 {
			s.notice("The server has no runs and no files, so no older backup was deleted. If it should have, check AGENTOS_HOME and AGENTOS_DATABASE_URL.")
		} else if keep > 0 && len(out.Missing) == 0 {
			if out.Deleted, err = deleteOlder(file, keep); err != nil {
				s.notice("An older backup could not be deleted: %v", err)
			}
		}
		s.warnOfMissing(out.Manifest)
		return s.print(out, out.String())
	})
	command.PreRunE = func(*cobra.Command, []string) error {
		if output == "-" || keep < 0 {
			return domain.Problemf(domain.CodeInvalid, "a backup is written to a file, so that no part of one passes for the whole, and --keep is 1 or more").Then("Name a file or a folder with -o.")
		}
		return requireHome()
	}
	command.Long = `Write the database, blobs, commits, checkpoints, secrets and settings to one zip file, and check it.
Secrets, keys and commits are sealed with the server's backup key, which is not in the file. Keep a copy of that on another machine.`
	command.Example = "  agentos backup -o /mnt/backups --keep 14"
	command.Flags().StringVarP(&output, "output", "o", ".", "the `FILE` to write, or a folder for one that is named by the time")
	command.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	command.Flags().IntVar(&keep, "keep", 0, "then delete all but the newest `N` backups in that folder (default keep all)")
	command.AddCommand(s.verifyBackupCommand())
	return command
}

func (b backedUp) String() string {
	text := fmt.Sprintf("Wrote %s (%s): %s.\n", b.File, humanize.IBytes(uint64(b.Size)), contents(b.Manifest))
	if len(b.Deleted) > 0 {
		text += "Deleted " + domain.Count(len(b.Deleted), "older backup") + ".\n"
	}
	text += "\nIts secrets and commits are sealed, and the key is not in it. It is on the server: " + b.Key
	if b.KeyCopy != "" {
		text += "\nA restore by you on this machine finds it in " + b.KeyCopy
	}
	return text + "\nKeep a copy of the key on another machine, apart from the backups. It is the same for all of them."
}

func contents(m backup.Manifest) string {
	return fmt.Sprintf("%s, %s and %s", domain.Count(int(m.Runs), "run"), domain.Count(m.Blobs, "stored file"), domain.Count(m.Commits, "commit"))
}

func (s *session) warnOfMissing(m backup.Manifest) {
	if len(m.Missing) > 0 {
		s.notice("It lacks %s, which the server had lost or found damaged. Its manifest.json lists them under \"missing\".", domain.Count(len(m.Missing), "stored file"))
	}
}

// requireHome keeps a job with the wrong HOME from starting a server, and backing up its emptiness night after night.
func requireHome() error {
	dir, err := home.Find()
	if _, missing := os.Stat(string(dir)); err == nil && errors.Is(missing, fs.ErrNotExist) && os.Getenv("AGENTOS_URL") == "" {
		return domain.Problemf(domain.CodeNotFound, "there is no state in %s to back up", dir).Then("Run this as the server's user with its AGENTOS_HOME, or after: agentos login URL")
	}
	return nil
}

// backUp gives the file its name only once it is whole, and verifies.
func (c *connection) backUp(ctx context.Context, file string, force bool) (out backedUp, _ error) {
	if c.home != "" && within(c.home, file) {
		return out, domain.Problemf(domain.CodeInvalid, "a backup in the state folder would be lost with it").Then("Name a place outside %s with -o.", c.home)
	}
	err := writeDownload(file, "backup", force, func(draft *os.File) error {
		if err := c.Download(ctx, "/backup", sparing(c.home, draft)); err != nil {
			return err
		}
		size, err := draft.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		archive, err := backup.Open(ctx, draft, size)
		if err == nil {
			out = backedUp{File: file, Size: size, Manifest: archive.Manifest}
		}
		return err
	})
	return out, err
}

func within(dir home.Home, file string) bool {
	file, _ = filepath.Abs(file) // at worst it is outside
	return strings.HasPrefix(file, string(dir)+string(filepath.Separator))
}

// deleteOlder leaves the newest, and all that is not named as a backup.
func deleteOlder(newest string, keep int) (deleted []string, _ error) {
	dir := filepath.Dir(newest)
	entries, err := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		_, other := time.Parse(backup.NameLayout, entry.Name())
		return other != nil || entry.Name() >= filepath.Base(newest) || !entry.Type().IsRegular()
	})
	for _, entry := range entries[:max(0, len(entries)-(keep-1))] {
		file := filepath.Join(dir, entry.Name())
		if err := os.Remove(file); err != nil {
			return deleted, err
		}
		deleted = append(deleted, file)
	}
	return deleted, err
}

// keyRing is where a user has the backup keys of their own machine's servers, so that those outlast a state folder.
func keyRing() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "agentos", "backup-keys.txt"), err
}

// copyBackupKey returns where it has put a local server's key, or "" for any other server.
func copyBackupKey(dir home.Home, where string) (string, error) {
	ring, err := keyRing()
	if dir == "" || where != dir.Path(backup.KeyFile) || err == nil && within(dir, ring) {
		return "", nil
	}
	key, readErr := os.ReadFile(where)
	if err = cmp.Or(err, readErr, os.MkdirAll(filepath.Dir(ring), 0o700)); err != nil {
		return "", err
	}
	known, err := os.ReadFile(ring)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if strings.Contains(string(known), strings.TrimSpace(string(key))) {
		return ring, nil
	}
	if err := durable.WriteFile(ring, true, fmt.Appendf(known, "\n# %q\n%s", dir, key), 0o600); err != nil {
		return "", err
	}
	return ring, nil
}
