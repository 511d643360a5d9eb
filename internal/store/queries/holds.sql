-- name: PutHold :exec
INSERT INTO holds (id, project, run_id, released, created_at, doc) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET released = excluded.released, doc = excluded.doc;

-- name: GetHold :one
SELECT doc FROM holds WHERE id = $1;

-- name: ListHolds :many
SELECT id, created_at, doc FROM holds
WHERE (created_at, id) < (@before_at, CAST(@before_id AS text))
  AND (CAST(@project AS text) = '' OR project = @project)
  AND (CAST(@run_id AS text) = '' OR run_id = '' OR run_id = @run_id)
  AND (CAST(@with_released AS boolean) OR NOT released)
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: CountProjectHolds :one
SELECT count(*) FROM holds WHERE project = $1 AND run_id = '' AND NOT released;
