-- name: AddToBalance :one
INSERT INTO balances (scope, spent_cost, spent_tokens, held_cost, held_tokens) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (scope) DO UPDATE SET
  spent_cost = balances.spent_cost + excluded.spent_cost, spent_tokens = balances.spent_tokens + excluded.spent_tokens,
  held_cost = balances.held_cost + excluded.held_cost, held_tokens = balances.held_tokens + excluded.held_tokens
RETURNING *;

-- name: GetBalance :one
SELECT * FROM balances WHERE scope = $1;

-- name: AddEntry :exec
INSERT INTO ledger (id, run_id, attempt_id, created_at, settled, doc, cost, project)
VALUES ($1, $2, $3, $4, $5, $6, $7, (SELECT r.project FROM runs r WHERE r.id = $2));

-- name: TakeEntry :one
DELETE FROM ledger WHERE id = $1 RETURNING doc;

-- name: AttemptEntries :many
SELECT doc FROM ledger WHERE run_id = $1 AND attempt_id = $2;

-- name: SettleEntry :exec
UPDATE ledger SET settled = true, doc = $2, cost = $3 WHERE id = $1;

-- name: GetEntry :one
SELECT doc FROM ledger WHERE id = $1;

-- name: OpenEntries :many
SELECT doc FROM ledger WHERE attempt_id = $1 AND NOT settled;

-- name: ListEntries :many
SELECT id, created_at, doc FROM ledger
WHERE run_id = @run_id AND (created_at, id) < (@before_at, CAST(@before_id AS text))
ORDER BY created_at DESC, id DESC LIMIT @most;
