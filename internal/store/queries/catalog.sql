-- name: AddProject :exec
INSERT INTO projects (slug, doc) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: GetProject :one
SELECT doc FROM projects WHERE slug = $1;

-- name: AddProfile :exec
INSERT INTO profiles (id, project, doc) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;

-- name: GetProfile :one
SELECT doc FROM profiles WHERE id = $1;

-- name: AddToken :exec
INSERT INTO tokens (id, hash, doc) VALUES ($1, $2, $3);

-- name: TokenByHash :one
SELECT doc FROM tokens WHERE hash = $1;

-- name: ListTokens :many
SELECT doc FROM tokens ORDER BY id;

-- name: DeleteToken :execrows
DELETE FROM tokens WHERE id = $1;

-- name: AddRequest :execrows
INSERT INTO requests (key, fingerprint, subject, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: GetRequest :one
SELECT fingerprint, subject FROM requests WHERE key = $1;

-- name: DeleteOldRequests :exec
DELETE FROM requests WHERE created_at < $1;
