-- name: WatchPull :execrows
INSERT INTO open_pulls (run_id, project, repo) VALUES ($1, $2, $3) ON CONFLICT (run_id) DO NOTHING;

-- name: ForgetPull :exec
DELETE FROM open_pulls WHERE run_id = $1;

-- name: OpenPulls :many
SELECT run_id, project, repo FROM open_pulls ORDER BY run_id;
