-- name: LockMemory :exec
UPDATE memory_lock SET held = true;

-- name: PutMemory :exec
INSERT INTO memories (id, seq, project, scope, audience, kind, subject, status, expires_at, due_at, created_at, terms, doc)
VALUES ($1, (SELECT coalesce(max(m.seq), 0) + 1 FROM memories m), $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
ON CONFLICT (id) DO UPDATE SET audience = excluded.audience, kind = excluded.kind, status = excluded.status,
  expires_at = excluded.expires_at, due_at = excluded.due_at, terms = excluded.terms, doc = excluded.doc;

-- name: GetMemory :one
SELECT doc FROM memories WHERE id = $1;

-- name: GetMemoryTerms :many
SELECT terms FROM memories WHERE id = $1;

-- name: CountTerm :exec
INSERT INTO memory_terms (term, entries) VALUES ($1, $2)
ON CONFLICT (term) DO UPDATE SET entries = memory_terms.entries + excluded.entries;

-- name: MemoriesOnSubject :many
SELECT doc FROM memories WHERE status = 'active' AND subject = $1 ORDER BY seq DESC LIMIT 200;

-- It looks at the newest thousand, so that a narrow clearance does not make it read them all.
-- name: LatestMemories :many
SELECT m.doc FROM memories m
WHERE m.status = 'active' AND m.project = @project AND m.kind = @kind
  AND m.seq > coalesce((
    SELECT l.seq FROM memories l WHERE l.status = 'active' AND l.project = @project AND l.kind = @kind ORDER BY l.seq DESC LIMIT 1 OFFSET 1000
  ), 0)
  AND CAST(@audiences AS text) LIKE '%,' || m.audience || ',%' AND (m.expires_at = 0 OR m.expires_at > @now)
ORDER BY m.seq DESC LIMIT @most;

-- name: ListMemories :many
SELECT id, created_at, doc FROM memories
WHERE (created_at, id) < (@before_at, CAST(@before_id AS text))
  AND (project = @project OR project = '') AND status = @status
  AND (CAST(@scope AS text) = '' OR scope = @scope)
  AND (CAST(@due_by AS bigint) = 0 OR due_at > 0 AND due_at <= @due_by)
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: PutLesson :exec
INSERT INTO lessons (id, project, status, run_id, fingerprint, created_at, file_before, doc) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
ON CONFLICT (id) DO UPDATE SET status = excluded.status, file_before = excluded.file_before, doc = excluded.doc;

-- name: GetLesson :one
SELECT doc FROM lessons WHERE id = $1;

-- name: GetLessonFile :one
SELECT file_before FROM lessons WHERE id = $1;

-- name: LessonsLike :many
SELECT doc FROM lessons WHERE project = $1 AND fingerprint = $2 ORDER BY created_at DESC LIMIT 1;

-- name: CountLessons :one
SELECT (SELECT count(*) FROM lessons p WHERE p.project = $1 AND p.status = 'pending') AS pending,
  (SELECT count(*) FROM lessons r WHERE r.run_id = $2) AS of_run;

-- name: ListLessons :many
SELECT id, created_at, doc FROM lessons
WHERE project = @project AND status = @status AND (created_at, id) < (@before_at, CAST(@before_id AS text))
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: PutPostmortem :exec
INSERT INTO postmortems (id, project, run_id, review, created_at, doc) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET review = excluded.review, doc = excluded.doc;

-- name: GetPostmortem :one
SELECT doc FROM postmortems WHERE id = $1;

-- name: PostmortemsOfRun :many
SELECT doc FROM postmortems WHERE run_id = $1 ORDER BY created_at, id;

-- name: DuePostmortems :many
SELECT id FROM postmortems WHERE review = 'due' ORDER BY created_at LIMIT 50;

-- name: ListPostmortems :many
SELECT id, created_at, doc FROM postmortems
WHERE project = @project AND (created_at, id) < (@before_at, CAST(@before_id AS text))
ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: PutInquest :exec
INSERT INTO inquests (run_id, source, cost, created_at) VALUES ($1, $2, $3, $4)
ON CONFLICT (run_id) DO UPDATE SET cost = excluded.cost;

-- name: InquestsSince :one
SELECT CAST(coalesce(sum(cost), 0) AS bigint) AS cost, count(*) FILTER (WHERE source = @source) AS of_source
FROM inquests WHERE created_at >= @since;

-- name: AddRest :exec
INSERT INTO rests (run_id, seq, at) VALUES ($1, $2, $3);

-- name: ListRests :many
SELECT run_id, seq, at FROM rests ORDER BY at, seq LIMIT $1;

-- name: DeleteRest :execrows
DELETE FROM rests WHERE run_id = $1 AND seq = $2;
