-- name: ListWorkers :many
SELECT * FROM workers;

-- LinkWorker changes nothing while another machine has a live link under the name.
-- name: LinkWorker :execrows
INSERT INTO workers (name, node, link, instance, seen_at, doc) VALUES (@name, @node, @link, @instance, @seen_at, @doc)
ON CONFLICT (name) DO UPDATE SET node = excluded.node, link = excluded.link, instance = excluded.instance, seen_at = excluded.seen_at, doc = excluded.doc
WHERE workers.instance = excluded.instance OR workers.node = '' OR workers.seen_at < @silent_since;

-- name: UpdateWorker :exec
UPDATE workers SET node = $3, seen_at = $4, doc = $5 WHERE name = $1 AND link = $2;

-- name: RenewWorker :exec
UPDATE workers SET seen_at = $3 WHERE name = $1 AND link = $2;

-- name: GetAttempt :one
SELECT doc FROM attempts WHERE id = $1;

-- name: CountRuns :many
SELECT status, count(*) AS total FROM runs GROUP BY status;

-- name: CountOpenItems :one
SELECT count(*) FROM inbox WHERE status = 'open';

-- name: GetSharedFile :one
SELECT content FROM shared_files WHERE name = $1;

-- name: PutSharedFile :exec
INSERT INTO shared_files (name, content) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET content = excluded.content;

-- name: AddSharedFile :execrows
INSERT INTO shared_files (name, content) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: DeleteSharedFile :exec
DELETE FROM shared_files WHERE name = $1;

-- name: GetSharedCommit :one
SELECT * FROM shared_commits WHERE mirror = $1 AND id = $2;

-- name: AddSharedCommit :exec
INSERT INTO shared_commits (mirror, id, base, pack, snapshot, created_at) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING;

-- name: LatestSharedCommits :many
SELECT id FROM shared_commits WHERE mirror = @mirror ORDER BY created_at DESC LIMIT @most;

-- name: DropSharedCommit :one
DELETE FROM shared_commits WHERE shared_commits.mirror = $1 AND shared_commits.id = $2
AND NOT EXISTS (SELECT 1 FROM shared_commits later WHERE later.mirror = $1 AND later.base = $2)
RETURNING pack;

-- name: CountPackUses :one
SELECT count(*) FROM shared_commits WHERE pack = $1;
