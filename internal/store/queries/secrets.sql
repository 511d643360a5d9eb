-- name: PutSecret :one
INSERT INTO secrets (project, name, provider_ref, purpose, version, created_at, updated_at)
VALUES (@project, @name, @provider_ref, @purpose, 1, @now, @now)
ON CONFLICT (project, name) DO UPDATE SET
  provider_ref = excluded.provider_ref,
  purpose = coalesce(nullif(excluded.purpose, ''), secrets.purpose),
  version = secrets.version + 1,
  updated_at = excluded.updated_at
RETURNING *;

-- name: GetSecret :one
SELECT * FROM secrets WHERE project = $1 AND name = $2;

-- name: ListSecrets :many
SELECT * FROM secrets WHERE project = $1;

-- name: ListAllSecrets :many
SELECT * FROM secrets;

-- name: DeleteSecret :execrows
DELETE FROM secrets WHERE project = $1 AND name = $2;
