-- name: AddEvent :exec
INSERT INTO events (run_id, seq, type, attempt_id, at, payload, payload_hash, hash) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: SetEventHead :exec
UPDATE runs SET event_seq = $2, event_hash = $3 WHERE id = $1;

-- name: GetEventHead :one
SELECT event_seq, status FROM runs WHERE id = $1;

-- name: ListEvents :many
SELECT seq, type, attempt_id, at, payload, payload_hash, hash FROM events
WHERE run_id = @run_id AND seq > @after ORDER BY seq LIMIT @most;
