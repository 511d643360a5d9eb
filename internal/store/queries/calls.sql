-- name: AddCall :execrows
INSERT INTO calls (id, run_id, project, server, tool, mutating, sent_at, doc) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
ON CONFLICT DO NOTHING;

-- name: UpdateCall :exec
UPDATE calls SET doc = $2 WHERE id = $1;

-- name: MutatingCalls :many
SELECT doc FROM calls WHERE run_id = $1 AND mutating ORDER BY sent_at, id;

-- name: ListCalls :many
SELECT id, sent_at AS created_at, doc FROM calls
WHERE run_id = @run_id AND (sent_at, id) < (@before_at, CAST(@before_id AS text))
ORDER BY sent_at DESC, id DESC LIMIT @most;

-- name: CountRunCalls :one
SELECT count(*) AS of_server, count(*) FILTER (WHERE tool = @tool) AS of_tool FROM calls WHERE run_id = @run_id AND server = @server;

-- name: CountRecentCalls :one
SELECT count(*) AS of_server, count(*) FILTER (WHERE tool = @tool) AS of_tool FROM calls
WHERE project = @project AND server = @server AND sent_at > @since;
