package secret

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"agentos/internal/domain"
	"agentos/internal/keyed"
	"agentos/internal/redact"
	"agentos/internal/store"
)

// OAuthPrefix starts the names under which AgentOS keeps OAuth tokens for itself.
const OAuthPrefix = "oauth."

// learnTimeout bounds how long a slow provider delays a start or a scan.
const learnTimeout = 5 * time.Second

// Ref describes a secret, without its value.
type Ref = store.SecretRef

// Vault holds the projects' secrets. The redactor learns every value that passes through it.
type Vault struct {
	store    *store.Store
	redactor *redact.Redactor
	safe     safe
	google   *secretManager
	changing keyed.Mutex // keeps a secret's file and its reference in step
	learned  sync.Map    // each Ref whose value the redactor has been given
}

// Setting is the new state of a secret. It has a Value or a ProviderRef.
type Setting struct {
	Value       string `json:"value,omitempty" writeOnly:"true" doc:"Kept encrypted, under a key that is not in the database."`
	ProviderRef string `json:"providerRef,omitempty" doc:"In place of a value, where the server reads it: env:VARIABLE, file:PATH or google:projects/P/secrets/S."`
	Purpose     string `json:"purpose,omitempty" doc:"A label: mcp, repo, env or webhook. Default: as it was."`
}

// OpenVault keeps encrypted values in dir, and references in the store. When it
// returns, the redactor knows every value that could be read.
func OpenVault(dir Folder, db *store.Store, redactor *redact.Redactor) (*Vault, error) {
	return openVault(dir, db, redactor, newSecretManager())
}

func openVault(dir Folder, db *store.Store, redactor *redact.Redactor, google *secretManager) (*Vault, error) {
	v := &Vault{store: db, redactor: redactor, safe: safe{dir}, google: google}
	return v, v.LearnAll(context.Background())
}

// Value returns a secret as it is now. The redactor knows it by then.
func (v *Vault) Value(ctx context.Context, project, name string) (string, error) {
	unlock, err := v.lock(ctx, project, name)
	if err != nil {
		return "", err
	}
	ref, err := v.store.Secret(ctx, project, name)
	if ref.ProviderRef == encrypted {
		defer unlock()
	} else {
		unlock() // readers need not queue for a provider
	}
	if err != nil {
		return "", err
	}
	value, err := v.learn(ctx, ref)
	if problem, public := errors.AsType[*domain.Problem](err); public {
		return "", domain.Problemf(problem.Code, "cannot read the secret %q (%s): %s", name, ref.ProviderRef, problem.Message).
			Then("%s Or set it anew with: agentos secret set %s --project %s", problem.Next, name, project)
	}
	return value, err
}

// Put stores or rotates a value, encrypted. A crash leaves the old value or the new one.
func (v *Vault) Put(ctx context.Context, project, name, value string) error {
	setting := Setting{Value: value}
	if strings.HasPrefix(name, OAuthPrefix) {
		setting.Purpose = "mcp"
	}
	_, err := v.Set(ctx, project, name, setting)
	return err
}

// Set stores or rotates a secret. A reference must be readable now. No error repeats
// any part of the setting, as a value is easily put in the wrong place.
func (v *Vault) Set(ctx context.Context, project, name string, setting Setting) (Ref, error) {
	if err := setting.check(); err != nil {
		return Ref{}, err
	}
	unlock, err := v.lock(ctx, project, name)
	if err != nil {
		return Ref{}, err
	}
	defer unlock()
	ref := Ref{Project: project, Name: name, ProviderRef: setting.ProviderRef, Purpose: setting.Purpose, UpdatedAt: time.Now()}
	if ref.ProviderRef == "" {
		return v.setValue(ctx, ref, setting.Value)
	}
	if _, err := v.learn(ctx, ref); err != nil {
		return Ref{}, err
	}
	if ref, err = v.store.PutSecret(ctx, ref); err != nil {
		return Ref{}, err
	}
	return ref, v.safe.remove(project, name)
}

func (v *Vault) setValue(ctx context.Context, ref Ref, value string) (Ref, error) {
	if err := checkValue(value); err != nil {
		return Ref{}, err
	}
	if strings.Contains(ref.Name, strings.TrimSpace(value)) {
		return Ref{}, domain.Problemf(domain.CodeInvalid, "the secret's name holds its value, and names are shown").Then("Choose a name that says what it is for.")
	}
	v.redactor.Add(value)
	if err := v.safe.write(ref.Project, ref.Name, value); err != nil {
		return Ref{}, fmt.Errorf("encrypt the secret %s: %w", ref.Name, err)
	}
	ref.ProviderRef = encrypted
	return v.store.PutSecret(ctx, ref)
}

// List describes a project's secrets, by name.
func (v *Vault) List(ctx context.Context, project string) ([]Ref, error) {
	return v.store.Secrets(ctx, project)
}

// Delete forgets a secret. Its values stay redacted for the life of the process.
func (v *Vault) Delete(ctx context.Context, project, name string) error {
	unlock, err := v.lock(ctx, project, name)
	if err != nil {
		return err
	}
	defer unlock()
	// The value goes first, so that a crash cannot leave one that no list shows.
	if err := v.safe.remove(project, name); err != nil {
		return err
	}
	return v.store.DeleteSecret(ctx, project, name, time.Now())
}

// Exclusive is for one who reads secrets in order to replace them. It keeps out the other nodes, and not this one's goroutines.
func (v *Vault) Exclusive(ctx context.Context, name string) (unlock func(), err error) {
	return v.store.Exclusive(ctx, "secret "+name)
}

func (v *Vault) lock(ctx context.Context, project, name string) (unlock func(), err error) {
	if err := checkNames(project, name); err != nil {
		return nil, err
	}
	return v.changing.Lock(ctx, project+"/"+name)
}

// learn reads a value and tells the redactor.
func (v *Vault) learn(ctx context.Context, ref Ref) (string, error) {
	value, err := v.read(ctx, ref)
	if err == nil {
		err = checkValue(value)
	}
	if err != nil {
		return "", err
	}
	v.redactor.Add(value)
	v.learned.Store(ref, true)
	return value, nil
}

// LearnAll reads the secrets that this process has not: at a start all of them, and
// later those that another node set. One that cannot be read fails only its own users.
func (v *Vault) LearnAll(ctx context.Context) error {
	refs, err := v.store.AllSecrets(ctx)
	if err != nil {
		return fmt.Errorf("list the secrets: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, learnTimeout)
	defer cancel()
	var readers errgroup.Group
	readers.SetLimit(16)
	for _, ref := range refs {
		if _, done := v.learned.Load(ref); done {
			continue
		}
		readers.Go(func() error {
			if _, err := v.learn(ctx, ref); err != nil {
				slog.Warn("cannot read a secret", "project", ref.Project, "name", ref.Name, "error", err)
			}
			return nil
		})
	}
	return readers.Wait()
}

// ForgetEncrypted drops the references to encrypted values, for a database that has come without their folder. It returns them.
func ForgetEncrypted(ctx context.Context, db *store.Store, now time.Time) ([]Ref, error) {
	refs, err := db.AllSecrets(ctx)
	refs = slices.DeleteFunc(refs, func(ref Ref) bool { return ref.ProviderRef != encrypted })
	for i := 0; err == nil && i < len(refs); i++ {
		err = db.DeleteSecret(ctx, refs[i].Project, refs[i].Name, now)
	}
	return refs, err
}
