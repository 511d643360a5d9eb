-- name: RunCharges :many
SELECT created_at, cost FROM ledger WHERE run_id = $1 AND cost <> 0 ORDER BY created_at;

-- name: ChargesSince :many
SELECT created_at, cost FROM ledger
WHERE cost <> 0 AND created_at >= @since AND (CAST(@project AS text) = '' OR project = @project) ORDER BY created_at;
