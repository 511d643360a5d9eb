-- LockSource serialises all writers of a source, and makes its row if it has none.
-- name: LockSource :one
INSERT INTO sources (id, project, due_at, alarm_run, doc) VALUES ($1, $2, 0, '', $3)
ON CONFLICT (id) DO UPDATE SET due_at = sources.due_at RETURNING doc;

-- name: PutSource :exec
UPDATE sources SET due_at = $2, alarm_run = $3, doc = $4 WHERE id = $1;

-- name: GetSource :one
SELECT doc FROM sources WHERE id = $1;

-- name: ListSources :many
SELECT doc FROM sources WHERE project = $1 ORDER BY id;

-- name: NextSources :many
SELECT doc FROM sources WHERE due_at > 0 ORDER BY due_at LIMIT 64;

-- name: AnsweredSources :many
SELECT s.doc FROM sources s JOIN runs r ON r.id = s.alarm_run WHERE s.alarm_run <> '' AND r.status = 'completed';

-- name: TroubledSources :many
SELECT s.doc FROM sources s WHERE s.due_at > 0
  AND EXISTS (SELECT 1 FROM runs r WHERE r.source <> '' AND r.status = 'stopped' AND r.source = s.id);

-- name: WaitingSources :many
SELECT s.doc FROM sources s WHERE s.id IN (SELECT f.source FROM fires f WHERE f.status = 'queued');

-- name: PutFire :exec
INSERT INTO fires (id, source, status, created_at, delivery, fire_key, run_id, doc) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
ON CONFLICT (id) DO UPDATE SET status = excluded.status, run_id = excluded.run_id, doc = excluded.doc;

-- name: PutPayload :exec
INSERT INTO payloads (fire_id, content) VALUES ($1, $2);

-- name: GetFire :one
SELECT doc FROM fires WHERE id = $1;

-- name: GetPayload :one
SELECT content FROM payloads WHERE fire_id = $1;

-- name: ListFires :many
SELECT id, created_at, doc FROM fires
WHERE source = @source AND (created_at, id) < (@before_at, CAST(@before_id AS text))
  AND (CAST(@status AS text) = '' OR status = @status)
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: FireOfDelivery :many
SELECT doc FROM fires WHERE source = $1 AND delivery = $2 AND status <> 'refused' ORDER BY created_at DESC LIMIT 1;

-- name: FireOfKey :many
SELECT doc FROM fires WHERE source = $1 AND fire_key = $2 AND status IN ('queued', 'started') ORDER BY created_at DESC LIMIT 1;

-- name: OpenFireOfKey :many
SELECT f.doc FROM fires f JOIN runs r ON r.id = f.run_id
WHERE f.source = $1 AND f.fire_key = $2 AND f.status = 'started' AND r.status NOT IN ('completed', 'cancelled')
ORDER BY f.created_at DESC LIMIT 1;

-- name: QueuedFire :many
SELECT doc FROM fires WHERE status = 'queued' AND source = $1 ORDER BY created_at, id LIMIT 1;

-- name: CountQueued :one
SELECT count(*) FROM fires WHERE status = 'queued' AND source = $1;

-- name: CountFires :one
SELECT count(*) FILTER (WHERE created_at >= @minute AND status <> 'refused') AS recent,
  count(*) FILTER (WHERE created_at >= @day AND status IN ('queued', 'started')) AS today
FROM fires WHERE source = @source AND created_at >= @since AND created_at < @until;

-- name: LatestOutcomes :many
SELECT f.doc, coalesce(r.doc, '') AS run FROM fires f LEFT JOIN runs r ON r.id = f.run_id
WHERE f.source = $1 AND f.created_at >= $2 AND f.status IN ('started', 'failed')
ORDER BY f.created_at DESC, f.id DESC LIMIT $3;

-- A blocked run is still at work while it has an attempt, such as one that waits for its account. Only one that runs holds a sandbox.
-- name: SourceLoad :one
SELECT count(*) FILTER (WHERE r.status = 'active' OR r.id IN (SELECT a.run_id FROM attempts a WHERE a.status <> 'ended' AND a.status = 'running')) AS all_active,
  count(*) FILTER (WHERE r.source = @source AND (r.status = 'active' OR r.id IN (SELECT a.run_id FROM attempts a WHERE a.status <> 'ended'))) AS active,
  count(*) FILTER (WHERE r.source = @source) AS unfinished
FROM runs r WHERE r.source <> '' AND r.status IN ('active', 'blocked', 'awaiting-approval');

-- SourceSpend is a day's balance, and what the runs that are at work have left of their caps.
-- name: SourceSpend :one
SELECT CAST(coalesce((SELECT day.spent_cost FROM balances day WHERE day.scope = @scope), 0) + coalesce(sum(r.cap_cost - coalesce(b.spent_cost, 0)), 0) AS bigint)
FROM runs r LEFT JOIN balances b ON b.scope = 'run:' || r.id
WHERE r.source <> '' AND r.source = @source AND r.status IN ('active', 'blocked', 'awaiting-approval')
  AND (r.status = 'active' OR r.id IN (SELECT a.run_id FROM attempts a WHERE a.status <> 'ended'));

-- name: AttachedFires :many
SELECT doc FROM fires WHERE source = $1 AND fire_key = $2 AND run_id = $3 AND status = 'attached';

-- name: DeleteOldFires :exec
DELETE FROM fires WHERE fires.created_at < @before AND fires.status <> 'queued'
  AND fires.created_at < (SELECT f.created_at FROM fires f WHERE f.source = fires.source ORDER BY f.created_at DESC LIMIT 1 OFFSET 99)
  AND NOT EXISTS (SELECT 1 FROM runs r WHERE r.id = fires.run_id AND r.status NOT IN ('completed', 'cancelled'))
  AND NOT EXISTS (
    SELECT 1 FROM holds h WHERE NOT h.released
      AND (h.run_id = '' AND substr(fires.source, 1, length(h.project) + 1) = h.project || '/' OR h.run_id <> '' AND h.run_id = fires.run_id)
  );
