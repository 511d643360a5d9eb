-- name: RunCharges :many
SELECT created_at, doc FROM ledger WHERE run_id = $1 AND settled ORDER BY created_at;

-- name: ChargesSince :many
SELECT l.id, l.created_at, l.doc FROM ledger l
WHERE l.created_at >= @since AND (l.created_at, l.id) > (@since, CAST(@after_id AS text)) AND l.settled
  AND (CAST(@project AS text) = '' OR (SELECT r.project FROM runs r WHERE r.id = l.run_id) = @project)
ORDER BY l.created_at, l.id LIMIT @most;
