-- name: Troubles :many
SELECT doc FROM troubles;

-- name: PutTrouble :exec
INSERT INTO troubles (account, doc) VALUES ($1, $2) ON CONFLICT (account) DO UPDATE SET doc = excluded.doc;

-- name: DeleteTrouble :exec
DELETE FROM troubles WHERE account = $1;

-- name: AddOutcome :exec
INSERT INTO outcomes (attempt_id, run_id, project, of_goal, proven, agent, profile_id, role, backend, model, target, fate,
  model_cost, compute_cost, outside_cost, millis, ended_at)
VALUES ($1, $2, $3, $4, false, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16);

-- name: SetFate :exec
UPDATE outcomes SET fate = $2 WHERE attempt_id = $1;

-- name: SetProven :exec
UPDATE outcomes SET proven = true WHERE run_id = $1 AND of_goal;

-- name: RecentOutcomes :many
SELECT backend, model, role, fate, model_cost + outside_cost AS cost, millis FROM outcomes
WHERE ended_at > @since AND model <> '' AND fate IN ('succeeded', 'failed', 'trouble') ORDER BY ended_at DESC LIMIT 2000;

-- Costs sums up once by route, once by profile and once in all.
-- name: Costs :many
WITH counted AS (
  SELECT o.*, model_cost + compute_cost + outside_cost AS cost FROM outcomes o
  WHERE ended_at >= @since AND (CAST(@project AS text) = '' OR project = @project)
), keyed AS (
  SELECT 'route' AS kind, backend AS key1, model AS key2, target AS key3, c.* FROM counted c WHERE backend <> ''
  UNION ALL SELECT 'profile', project, agent, profile_id, c.* FROM counted c WHERE backend <> ''
  UNION ALL SELECT 'all', '', '', '', c.* FROM counted c
)
SELECT CAST(kind AS text) AS kind, CAST(key1 AS text) AS key1, CAST(key2 AS text) AS key2, CAST(key3 AS text) AS key3,
  count(*) FILTER (WHERE backend <> '') AS attempts,
  count(*) FILTER (WHERE fate = 'succeeded') AS succeeded,
  count(*) FILTER (WHERE fate = 'failed') AS failed,
  count(*) FILTER (WHERE fate = 'trouble') AS troubled,
  count(DISTINCT run_id) FILTER (WHERE of_goal) AS goals,
  count(DISTINCT run_id) FILTER (WHERE proven AND (fate = 'succeeded' OR kind = 'all')) AS proven,
  CAST(coalesce(sum(cost) FILTER (WHERE of_goal), 0) AS bigint) AS goal_cost,
  CAST(sum(model_cost) AS bigint) AS model_cost, CAST(sum(compute_cost) AS bigint) AS compute_cost,
  CAST(sum(outside_cost) AS bigint) AS outside_cost, CAST(sum(millis) AS bigint) AS millis
FROM keyed GROUP BY kind, key1, key2, key3 ORDER BY sum(cost) DESC, key1, key2, key3;
