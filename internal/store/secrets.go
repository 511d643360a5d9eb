package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// SecretRef says where a secret's value is kept. It never holds the value.
type SecretRef struct {
	Project     string    `json:"project"`
	Name        string    `json:"name"`
	ProviderRef string    `json:"providerRef" doc:"encrypted, env:VARIABLE, file:PATH or google:RESOURCE."`
	Purpose     string    `json:"purpose,omitempty"`
	Version     int64     `json:"version" doc:"How often it has been set."`
	CreatedAt   time.Time `json:"createdAt"`
	UpdatedAt   time.Time `json:"updatedAt"`
}

// TopicSecrets is signalled when one is set.
const TopicSecrets = "secrets"

// PutSecret stores the next version of a reference. An empty purpose keeps the one before.
func (s *Store) PutSecret(ctx context.Context, ref SecretRef) (SecretRef, error) {
	var row sqlgen.Secret
	err := s.Write(ctx, func(ctx context.Context, tx *Tx) (err error) {
		tx.topics = append(tx.topics, TopicSecrets)
		row, err = tx.q.PutSecret(ctx, sqlgen.PutSecretParams{
			Project: ref.Project, Name: ref.Name, ProviderRef: ref.ProviderRef, Purpose: ref.Purpose, Now: micros(ref.UpdatedAt),
		})
		return err
	})
	return secretOf(row), err
}

// Secret returns one reference.
func (s *Store) Secret(ctx context.Context, project, name string) (SecretRef, error) {
	row, err := s.reads.GetSecret(ctx, project, name)
	if errors.Is(err, sql.ErrNoRows) {
		err = noSecret(project, name).Then("Set it with: agentos secret set %s --project %s", name, project)
	}
	return secretOf(row), err
}

// Secrets lists a project's references by name.
func (s *Store) Secrets(ctx context.Context, project string) ([]SecretRef, error) {
	return secretsOf(s.reads.ListSecrets(ctx, project))
}

// AllSecrets lists the references of every project.
func (s *Store) AllSecrets(ctx context.Context) ([]SecretRef, error) {
	return secretsOf(s.reads.ListAllSecrets(ctx))
}

// DeleteSecret removes a reference.
func (s *Store) DeleteSecret(ctx context.Context, project, name string, now time.Time) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.Once(ctx, name, now); err != nil {
			return err
		}
		deleted, err := tx.q.DeleteSecret(ctx, project, name)
		if err == nil && deleted == 0 {
			return noSecret(project, name).Then("See what there is with: agentos secret list --project %s", project)
		}
		return err
	})
}

func noSecret(project, name string) *domain.Problem {
	return domain.Problemf(domain.CodeNotFound, "the project %s has no secret %q", project, name)
}

func secretOf(row sqlgen.Secret) SecretRef {
	return SecretRef{
		Project: row.Project, Name: row.Name, ProviderRef: row.ProviderRef, Purpose: row.Purpose, Version: row.Version,
		CreatedAt: time.UnixMicro(row.CreatedAt).UTC(), UpdatedAt: time.UnixMicro(row.UpdatedAt).UTC(),
	}
}

// secretsOf sorts here, since the two databases order text differently.
func secretsOf(rows []sqlgen.Secret, err error) ([]SecretRef, error) {
	refs := make([]SecretRef, len(rows))
	for i, row := range rows {
		refs[i] = secretOf(row)
	}
	slices.SortFunc(refs, func(a, b SecretRef) int { return strings.Compare(a.Name, b.Name) })
	return refs, err
}
