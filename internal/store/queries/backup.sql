-- name: UnsavedAttempts :many
SELECT doc FROM attempts WHERE status <> 'ended';

-- name: AllSharedCommits :many
SELECT mirror, id FROM shared_commits ORDER BY created_at;

-- name: SharedFileNames :many
SELECT name FROM shared_files;

-- UnsettledRuns are those that can go on, but for cards and goals that merely wait to be started.
-- name: UnsettledRuns :many
SELECT r.id FROM runs r
WHERE r.status NOT IN ('completed', 'cancelled', 'awaiting-approval')
  OR r.id IN (SELECT i.run_id FROM inbox i WHERE i.status = 'open')
  OR r.id IN (SELECT a.run_id FROM attempts a WHERE a.status <> 'ended')
  OR r.id IN (SELECT o.run_id FROM open_pulls o)
ORDER BY r.created_at, r.id;
