-- name: AddEvent :exec
INSERT INTO events (run_id, seq, type, attempt_id, at, payload, payload_hash, hash, listed_in)
VALUES (@run_id, @seq, @type, @attempt_id, @at, @payload, @payload_hash, @hash,
  CASE WHEN CAST(@milestone AS boolean) THEN (SELECT r.project FROM runs r WHERE r.id = @run_id) ELSE '' END);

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
  AND listed_in <> ''
  AND (CAST(@attempt_id AS text) = '' OR attempt_id = @attempt_id)
  AND (CAST(@types AS text) = '' OR CAST(@types AS text) LIKE '%,' || type || ',%')
ORDER BY seq LIMIT @most;

-- name: MilestonesBefore :many
SELECT seq, type, attempt_id, at, payload, payload_hash, hash FROM events
WHERE run_id = @run_id AND seq < @edge
  AND listed_in <> ''
  AND (CAST(@attempt_id AS text) = '' OR attempt_id = @attempt_id)
  AND (CAST(@types AS text) = '' OR CAST(@types AS text) LIKE '%,' || type || ',%')
ORDER BY seq DESC LIMIT @most;

-- Each half is one seek. To compare the pair at once, SQLite would step through all events of the project.
-- name: NextKindOfMilestone :many
SELECT project, type FROM (
  SELECT e.listed_in AS project, e.type FROM events e WHERE e.listed_in <> '' AND e.listed_in = @project AND e.type > @type ORDER BY e.type LIMIT 1
) same UNION ALL SELECT project, type FROM (
  SELECT e.listed_in AS project, e.type FROM events e WHERE e.listed_in <> '' AND e.listed_in > @project ORDER BY e.listed_in, e.type LIMIT 1
) later ORDER BY project LIMIT 1;

-- name: MilestonesOfKind :many
SELECT at, run_id, seq FROM events
WHERE listed_in <> '' AND listed_in = @project AND type = @type AND (at, run_id, seq) < (@before_at, CAST(@before_run AS text), CAST(@before_seq AS bigint))
ORDER BY at DESC, run_id DESC, seq DESC LIMIT @most;

-- name: GetRunHeading :one
SELECT r.doc, t.id AS task_id FROM runs r JOIN tasks t ON t.run_id = r.id AND t.ordinal = 0 WHERE r.id = $1;

-- name: GetChainEnd :one
SELECT seq, hash FROM events WHERE run_id = $1 ORDER BY seq DESC LIMIT 1;
