-- LockRun serialises all writers of a run on PostgreSQL; SQLite has one writer anyway.
-- name: LockRun :one
UPDATE runs SET cap_cost = cap_cost WHERE id = $1 RETURNING cap_cost, cap_tokens;

-- name: PutRun :exec
INSERT INTO runs (id, project, status, created_at, wake_at, cap_cost, cap_tokens, doc, source)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (id) DO UPDATE SET status = excluded.status, wake_at = excluded.wake_at,
  cap_cost = excluded.cap_cost, cap_tokens = excluded.cap_tokens, doc = excluded.doc;

-- name: PutGoal :exec
INSERT INTO goals (id, run_id, project, status, created_at, search, doc) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (id) DO UPDATE SET run_id = excluded.run_id, status = excluded.status, search = excluded.search, doc = excluded.doc;

-- name: PutPlan :exec
INSERT INTO plans (id, run_id, version, doc) VALUES ($1, $2, $3, $4)
ON CONFLICT (id) DO UPDATE SET doc = excluded.doc;

-- name: PutTask :exec
INSERT INTO tasks (id, run_id, ordinal, project, status, created_at, search, doc, card, archived) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (id) DO UPDATE SET status = excluded.status, archived = excluded.archived, search = excluded.search, doc = excluded.doc;

-- name: PutAttempt :exec
INSERT INTO attempts (id, run_id, ordinal, status, priority, created_at, node, fence, halted, seen_at, doc, account, target, agent, project)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
ON CONFLICT (id) DO UPDATE SET status = excluded.status, node = excluded.node, fence = excluded.fence,
  halted = excluded.halted, doc = excluded.doc, account = excluded.account, target = excluded.target,
  seen_at = CASE WHEN attempts.fence = excluded.fence THEN attempts.seen_at ELSE excluded.seen_at END;

-- name: PutEvaluation :exec
INSERT INTO evaluations (id, run_id, ordinal, doc) VALUES ($1, $2, $3, $4);

-- name: PutInboxItem :exec
INSERT INTO inbox (id, run_id, ordinal, status, created_at, doc) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET status = excluded.status, doc = excluded.doc;

-- RunDocuments reads a whole run in one statement, and so from one snapshot.
-- name: RunDocuments :many
SELECT 'run' AS kind, CAST(0 AS bigint) AS ordinal, r.id, r.doc FROM runs r WHERE r.id = $1
UNION ALL SELECT 'goal', 0, g.id, g.doc FROM goals g WHERE g.run_id = $1
UNION ALL SELECT 'plan', p.version, p.id, p.doc FROM plans p WHERE p.run_id = $1
UNION ALL SELECT 'task', t.ordinal, t.id, t.doc FROM tasks t WHERE t.run_id = $1
UNION ALL SELECT 'attempt', a.ordinal, a.id, a.doc FROM attempts a WHERE a.run_id = $1
UNION ALL SELECT 'evaluation', e.ordinal, e.id, e.doc FROM evaluations e WHERE e.run_id = $1
UNION ALL SELECT 'inbox', i.ordinal, i.id, i.doc FROM inbox i WHERE i.run_id = $1 AND i.ordinal >= 0;

-- name: RunOfGoal :one
SELECT run_id FROM goals WHERE id = $1;

-- name: RunOfTask :one
SELECT run_id FROM tasks WHERE id = $1;

-- name: ListCards :many
SELECT id, created_at, doc FROM tasks
WHERE card AND project = @project AND archived = @archived AND (created_at, id) < (@before_at, CAST(@before_id AS text))
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: ListColumn :many
SELECT id, created_at, doc FROM tasks
WHERE card AND project = @project AND archived = @archived AND status = @status AND (created_at, id) < (@before_at, CAST(@before_id AS text))
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: SearchCards :many
SELECT id, created_at, doc FROM tasks
WHERE card AND project = @project AND (created_at, id) < (@before_at, CAST(@before_id AS text))
  AND strpos(search, CAST(@part AS text)) > 0
  AND (archived OR NOT CAST(@archived AS boolean)) AND (CAST(@status AS text) = '' OR status = @status)
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: ListGoals :many
SELECT id, created_at, doc FROM goals
WHERE (created_at, id) < (@before_at, CAST(@before_id AS text))
  AND (CAST(@project AS text) = '' OR project = @project)
  AND strpos(search, CAST(@part AS text)) > 0
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: GoalsInStatus :many
SELECT id, created_at, doc FROM goals
WHERE status = @status AND (created_at, id) < (@before_at, CAST(@before_id AS text))
  AND (CAST(@project AS text) = '' OR project = @project)
  AND strpos(search, CAST(@part AS text)) > 0
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: ListRuns :many
SELECT id, created_at, doc FROM runs
WHERE (created_at, id) < (@before_at, CAST(@before_id AS text))
  AND (CAST(@project AS text) = '' OR project = @project)
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: RunsInStatus :many
SELECT id, created_at, doc FROM runs
WHERE status = @status AND (created_at, id) < (@before_at, CAST(@before_id AS text))
  AND (CAST(@project AS text) = '' OR project = @project)
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: ListInbox :many
SELECT i.id, i.created_at, i.doc FROM inbox i JOIN runs r ON r.id = i.run_id
WHERE i.status = @status AND (i.created_at, i.id) < (@before_at, CAST(@before_id AS text))
  AND (CAST(@project AS text) = '' OR r.project = @project)
ORDER BY i.created_at DESC, i.id DESC LIMIT @most;

-- name: GetInboxItem :one
SELECT doc FROM inbox WHERE id = $1;

-- name: AddRecord :exec
INSERT INTO records (id, run_id, kind, ordinal, doc)
VALUES ($1, $2, $3, (SELECT coalesce(max(r.ordinal), 0) + 1 FROM records r WHERE r.run_id = $2 AND r.kind = $3), $4)
ON CONFLICT (id) DO NOTHING;

-- name: CountRecords :one
SELECT count(*) FROM records WHERE run_id = $1 AND kind = $2;

-- name: GetRecord :one
SELECT doc FROM records WHERE id = $1 AND kind = $2;

-- name: ListRecords :many
SELECT doc FROM records WHERE run_id = $1 AND kind = $2 ORDER BY ordinal;
