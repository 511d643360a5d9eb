-- name: LockFileTree :exec
UPDATE projects SET doc = doc WHERE slug = $1;

-- name: GetFile :one
SELECT * FROM files WHERE project = $1 AND parent = $2 AND name = $3;

-- name: ListFiles :many
SELECT * FROM files WHERE project = @project AND parent = @parent AND name > @after ORDER BY name LIMIT @most;

-- name: PutFile :exec
INSERT INTO files (project, parent, name, hash, size, mime_type, redacted, updated_by, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (project, parent, name) DO UPDATE SET
  hash = excluded.hash, size = excluded.size, mime_type = excluded.mime_type, redacted = excluded.redacted,
  updated_by = excluded.updated_by, updated_at = excluded.updated_at;

-- name: DeleteFile :exec
DELETE FROM files WHERE project = $1 AND parent = $2 AND name = $3;

-- name: DeleteFilesBelow :exec
DELETE FROM files WHERE project = @project AND parent >= @first AND parent < @beyond;
