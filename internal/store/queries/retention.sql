-- name: EndedRuns :many
SELECT r.id FROM runs r
WHERE r.status IN ('completed', 'cancelled') AND r.created_at < @before
  AND NOT EXISTS (SELECT 1 FROM pruned p WHERE p.run_id = r.id AND p.part = @part)
  AND NOT EXISTS (SELECT 1 FROM open_pulls o WHERE o.run_id = r.id)
  AND NOT EXISTS (SELECT 1 FROM holds h WHERE NOT h.released AND h.project = r.project AND h.run_id IN ('', r.id))
  AND r.id NOT IN (SELECT sources.alarm_run FROM sources)
  AND (SELECT e.at FROM events e WHERE e.run_id = r.id ORDER BY e.seq DESC LIMIT 1) < @before;

-- name: MarkPruned :exec
INSERT INTO pruned (run_id, part) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: CountPruned :one
SELECT count(*) FROM pruned WHERE run_id = $1 AND part = $2;

-- name: MeasureCommentary :one
SELECT count(*) AS events, CAST(coalesce(sum(length(payload)), 0) AS bigint) AS bytes FROM events
WHERE run_id = $1 AND payload <> '' AND type IN ('output', 'agent.message', 'agent.toolCall', 'agent.toolResult');

-- name: PruneCommentary :exec
UPDATE events SET payload = ''
WHERE run_id = @run_id AND seq > @after AND seq <= @through AND type IN ('output', 'agent.message', 'agent.toolCall', 'agent.toolResult');

-- name: AllArtifacts :many
SELECT doc FROM records WHERE id > $1 AND kind = 'artifact' ORDER BY id LIMIT $2;

-- name: DeleteArtifact :exec
DELETE FROM records WHERE id = $1 AND kind = 'artifact';

-- name: FileHashes :many
SELECT DISTINCT hash FROM files;

-- name: LoosenBlob :exec
INSERT INTO loose_blobs (hash, size) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: LoosenFile :exec
INSERT INTO loose_blobs (hash, size)
SELECT f.hash, f.size FROM files f WHERE f.project = $1 AND f.parent = $2 AND f.name = $3 AND f.hash <> ''
ON CONFLICT DO NOTHING;

-- name: LoosenFilesBelow :exec
INSERT INTO loose_blobs (hash, size)
SELECT DISTINCT f.hash, f.size FROM files f WHERE f.project = @project AND f.parent >= @first AND f.parent < @beyond AND f.hash <> ''
ON CONFLICT DO NOTHING;

-- name: LooseBlobs :many
SELECT hash, size FROM loose_blobs;

-- name: ForgetLooseBlob :exec
DELETE FROM loose_blobs WHERE hash = $1;

-- name: CheckpointPayloads :many
SELECT payload FROM events WHERE run_id = $1 AND type = 'attempt.checkpoint';

-- name: DeleteEventsThrough :exec
DELETE FROM events WHERE run_id = $1 AND seq <= $2;

-- name: DeleteBalance :exec
DELETE FROM balances WHERE scope = $1;

-- name: DeleteSource :exec
DELETE FROM sources WHERE id = $1;

-- name: DeleteFiresOf :exec
DELETE FROM fires WHERE source = $1;
