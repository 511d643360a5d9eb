-- name: AddProject :exec
INSERT INTO projects (slug, doc) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: GetProject :one
SELECT doc FROM projects WHERE slug = $1;

-- name: UpdateProject :exec
UPDATE projects SET doc = $2 WHERE slug = $1;

-- name: ListProjects :many
SELECT doc FROM projects ORDER BY slug;

-- name: ProjectVersion :one
SELECT version FROM project_files WHERE project = $1;

-- name: GetProjectFile :one
SELECT version, folder, content FROM project_files WHERE project = $1;

-- name: AddProjectFile :execrows
INSERT INTO project_files (project, version, folder, content) VALUES ($1, 1, $2, $3) ON CONFLICT DO NOTHING;

-- name: ReplaceProjectFile :execrows
UPDATE project_files SET version = version + 1, folder = $3, content = $4 WHERE project = $1 AND version = $2;

-- name: LockProjectFile :execrows
UPDATE project_files SET version = version WHERE project = $1 AND version = $2;

-- name: LatestProfiles :many
SELECT h.agent, h.seq, h.profile_id FROM profile_history h
WHERE h.project = $1 AND h.seq = (SELECT max(l.seq) FROM profile_history l WHERE l.project = h.project AND l.agent = h.agent);

-- name: AddProfileHistory :exec
INSERT INTO profile_history (project, agent, seq, profile_id) VALUES ($1, $2, $3, $4);

-- name: ProfileHistory :many
SELECT p.doc FROM profile_history h JOIN profiles p ON p.id = h.profile_id WHERE h.project = $1 AND h.agent = $2 ORDER BY h.seq;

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
