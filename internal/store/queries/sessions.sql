-- name: ListSessions :many
SELECT a.id, a.created_at, a.doc FROM attempts a
WHERE a.agent <> '' AND (a.created_at, a.id) < (@before_at, CAST(@before_id AS text))
  AND (CAST(@agent AS text) = '' OR a.agent = @agent)
  AND (CAST(@status AS text) = '' OR a.status = @status)
  AND (CAST(@project AS text) = '' OR a.project = @project)
ORDER BY a.created_at DESC, a.id DESC LIMIT @most;
