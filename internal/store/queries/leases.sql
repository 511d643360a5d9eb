-- name: LiveAttempts :many
SELECT id, run_id, status, node, fence, halted, seen_at, account, target FROM attempts
WHERE status <> 'ended' ORDER BY priority DESC, created_at;

-- name: RenewLease :execrows
UPDATE attempts SET seen_at = $3 WHERE id = $1 AND fence = $2 AND status = 'running';

-- name: GetLease :one
SELECT status, fence, halted, seen_at FROM attempts WHERE id = $1;

-- name: NextWakes :many
SELECT id, wake_at FROM runs WHERE wake_at > 0 ORDER BY wake_at LIMIT 16;
