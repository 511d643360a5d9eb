package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/backup"
	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/settings"
)

// RestoreOptions say what to restore, and where to.
type RestoreOptions struct {
	ServeOptions
	File *os.File
	Keys backup.Keys
	// WithoutKey leaves out all that is sealed.
	WithoutKey bool
}

// Restored is what restore prints with --json.
type Restored struct {
	backup.Manifest
	backup.Rewound
	LostSecrets []secret.Ref `json:"lostSecrets,omitempty"`
}

// Open verifies the backup, and returns it with its private files.
func (o RestoreOptions) Open(ctx context.Context) (archive *backup.Archive, private map[string][]byte, _ error) {
	info, err := o.File.Stat()
	if err != nil {
		return nil, nil, err
	}
	if archive, err = backup.Open(ctx, o.File, info.Size()); err != nil {
		return nil, nil, err
	}
	if o.WithoutKey {
		private, err = archive.Public()
	} else if private, err = archive.Private(o.Keys); errors.Is(err, backup.ErrNoKey) {
		err = domain.Problemf(domain.CodeNoKey, "the backup is whole, but no key at hand opens its secrets and commits").
			Then("Give your copy of %s with --key FILE. If it is lost, restore --without-key brings back all the rest. Nothing was changed.", archive.Key)
	}
	return archive, private, err
}

// withBackup returns a command that reads the backup that it is given, with the key from --key or those at hand.
func (s *session) withBackup(use, short string, do func(context.Context, RestoreOptions) error) *cobra.Command {
	var keyFile string
	var withoutKey bool
	command := &cobra.Command{Use: use, Short: short, Args: arguments, RunE: func(command *cobra.Command, args []string) error {
		state, err := stateOptions()
		if err != nil {
			return err
		}
		state.Logs = Logs{Log: s.stderr}
		options := RestoreOptions{ServeOptions: state, WithoutKey: withoutKey}
		if options.Keys, err = backupKeys(keyFile, state); err != nil {
			return err
		}
		if info, err := os.Stat(args[0]); err == nil && !info.Mode().IsRegular() {
			return domain.Problemf(domain.CodeInvalid, "%s is not a plain file", args[0]).Then("Name a file that agentos backup wrote.")
		}
		if options.File, err = os.Open(args[0]); err != nil {
			return domain.Problemf(domain.CodeInvalid, "cannot read the backup: %v", err).Then("Name a file that agentos backup wrote.")
		}
		defer options.File.Close()
		return do(command.Context(), options)
	}}
	command.Flags().StringVar(&keyFile, "key", "", "the `FILE` with the backup key, or a cluster's key (default those that this user has)")
	command.Flags().BoolVar(&withoutKey, "without-key", false, "do without what is sealed: secrets, the keys of proofs and checkpoints, and commits")
	command.MarkFlagsMutuallyExclusive("key", "without-key")
	return command
}

func backupKeys(file string, state ServeOptions) (backup.Keys, error) {
	if file != "" {
		text, err := readText(file, "--key")
		return backup.ParseKeys([]byte(text)), err
	}
	keys := backup.ParseKeys([]byte(state.ClusterKey))
	ring, _ := keyRing() // a user with no home folder has none
	for _, file := range []string{ring, state.Home.Path(backup.KeyFile)} {
		text, _ := os.ReadFile(file) // the refusal says what to do without it
		keys = append(keys, backup.ParseKeys(text)...)
	}
	return keys, nil
}

func (s *session) verifyBackupCommand() *cobra.Command {
	return s.withBackup("verify FILE", "Check that a backup is whole, and that the key opens it; needs no server", func(ctx context.Context, options RestoreOptions) error {
		archive, _, err := options.Open(ctx)
		if err != nil {
			return err
		}
		s.warnOfMissing(archive.Manifest)
		key := ", and the key opens it"
		if options.WithoutKey {
			key = ""
		}
		return s.print(archive.Manifest, fmt.Sprintf("The backup of %s is whole%s. It has %s.", when(archive.CreatedAt), key, contents(archive.Manifest)))
	})
}

func (s *session) restoreCommand() *cobra.Command {
	command := s.withBackup("restore FILE", "Make an empty state folder the one that a backup was taken of", func(ctx context.Context, options RestoreOptions) error {
		restored, err := s.Restore(ctx, options)
		if err != nil {
			return err
		}
		s.warnOfMissing(restored.Manifest)
		return s.print(restored, restored.describe(options))
	})
	command.Long = `Restore into AGENTOS_HOME, and into AGENTOS_DATABASE_URL and AGENTOS_BLOBS_URL if they are set. They need not be
of the kind that the backup was taken from. Work that was under way, and schedules, come back paused.`
	return command
}

// listedAtMost keeps the last lines of a restore's account on the screen.
const listedAtMost = 25

func (r Restored) describe(options RestoreOptions) string {
	var text strings.Builder
	list := func(title string, items []backup.Pending) {
		if len(items) > 0 {
			fmt.Fprintf(&text, "\n%s\n", title)
		}
		for _, item := range items[:min(len(items), listedAtMost)] {
			fmt.Fprintf(&text, "  %s\n    %s\n", item.Name, item.Command)
		}
		if len(items) > listedAtMost {
			fmt.Fprintf(&text, "  and %d more, which the app shows\n", len(items)-listedAtMost)
		}
	}
	if options.WithoutKey {
		r.Commits = 0
	}
	fmt.Fprintf(&text, "Restored %s into %s, as of %s.\n", contents(r.Manifest), options.Home, when(r.CreatedAt))
	list("Paused, as they may have gone on since. Check what they did, and then:", r.Paused)
	list("Not started, as they may have been since. If they were not:", r.Skipped)
	list("You may have answered, resumed or reviewed these since:", r.Waiting)
	if options.WithoutKey {
		text.WriteString("\nWithout the key there are no commits, so earlier work has no diff and cannot be resumed. Proofs get a new key.\n")
	}
	var lost []backup.Pending
	for _, ref := range r.LostSecrets {
		if provider, isKey := strings.CutPrefix(ref.Name, secret.ProviderPrefix); isKey && ref.Project == secret.Own {
			lost = append(lost, backup.Pending{Name: "the key of " + provider, Command: "agentos provider set " + provider})
		} else if ref.Project != secret.Own && !strings.HasPrefix(ref.Name, secret.OAuthPrefix) {
			lost = append(lost, backup.Pending{Name: ref.Name, Command: "agentos secret set " + ref.Name + " --project " + ref.Project})
		}
	}
	list("These secrets are lost:", lost)
	if options.ClusterKey == "" { // a cluster's settings are in its database by now
		fmt.Fprintf(&text, "\nThe server prunes as it starts. To get at old logs, or to place holds again, first set retention: {keepAll: true} in %s.\n", options.Home.Path(settings.FileName))
	}
	return text.String() + "\nWhat was spent since then counts against no cap. Tokens and devices that you revoked since are valid again, and later holds are gone."
}
