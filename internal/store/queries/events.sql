-- name: AddEvent :exec
INSERT INTO events (run_id, seq, type, attempt_id, at, payload, payload_hash, hash) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: GetEventHead :one
SELECT CAST(coalesce((SELECT max(e.seq) FROM events e WHERE e.run_id = r.id), 0) AS bigint) AS seq, r.status FROM runs r WHERE r.id = $1;

-- name: ListEvents :many
SELECT seq, type, attempt_id, at, payload, payload_hash, hash FROM events
WHERE run_id = @run_id AND seq > @after ORDER BY seq LIMIT @most;

-- In the queries below, types is empty or a list such as ',check,inbox,'.

-- name: EventsAfter :many
SELECT seq, type, attempt_id, at, payload, payload_hash, hash FROM events
WHERE run_id = @run_id AND seq > @edge
  AND (CAST(@attempt_id AS text) = '' OR attempt_id = @attempt_id)
  AND (CAST(@types AS text) = '' OR CAST(@types AS text) LIKE '%,' || type || ',%')
ORDER BY seq LIMIT @most;

-- name: EventsBefore :many
SELECT seq, type, attempt_id, at, payload, payload_hash, hash FROM events
WHERE run_id = @run_id AND seq < @edge
  AND (CAST(@attempt_id AS text) = '' OR attempt_id = @attempt_id)
  AND (CAST(@types AS text) = '' OR CAST(@types AS text) LIKE '%,' || type || ',%')
ORDER BY seq DESC LIMIT @most;

-- name: MilestonesAfter :many
SELECT seq, type, attempt_id, at, payload, payload_hash, hash FROM events
WHERE run_id = @run_id AND seq > @edge
  AND type NOT IN ('output', 'agent.message', 'agent.toolCall', 'agent.toolResult', 'tool.call', 'model.charge')
  AND (CAST(@attempt_id AS text) = '' OR attempt_id = @attempt_id)
  AND (CAST(@types AS text) = '' OR CAST(@types AS text) LIKE '%,' || type || ',%')
ORDER BY seq LIMIT @most;

-- name: MilestonesBefore :many
SELECT seq, type, attempt_id, at, payload, payload_hash, hash FROM events
WHERE run_id = @run_id AND seq < @edge
  AND type NOT IN ('output', 'agent.message', 'agent.toolCall', 'agent.toolResult', 'tool.call', 'model.charge')
  AND (CAST(@attempt_id AS text) = '' OR attempt_id = @attempt_id)
  AND (CAST(@types AS text) = '' OR CAST(@types AS text) LIKE '%,' || type || ',%')
ORDER BY seq DESC LIMIT @most;

-- name: ListActivity :many
SELECT e.run_id, e.seq, e.type, e.attempt_id, e.at, e.payload, e.payload_hash, e.hash FROM events e
WHERE (e.at, e.run_id, e.seq) < (@before_at, CAST(@before_run AS text), CAST(@before_seq AS bigint))
  AND type NOT IN ('output', 'agent.message', 'agent.toolCall', 'agent.toolResult', 'tool.call', 'model.charge')
  AND (CAST(@types AS text) = '' OR CAST(@types AS text) LIKE '%,' || type || ',%')
  AND (CAST(@project AS text) = '' OR (SELECT r.project FROM runs r WHERE r.id = e.run_id) = @project)
ORDER BY e.at DESC, e.run_id DESC, e.seq DESC LIMIT @most;

-- name: GetRunHeading :one
SELECT r.doc, t.id AS task_id FROM runs r JOIN tasks t ON t.run_id = r.id AND t.ordinal = 0 WHERE r.id = $1;

-- name: GetChainEnd :one
SELECT seq, hash FROM events WHERE run_id = $1 ORDER BY seq DESC LIMIT 1;
