-- name: AddInvitation :exec
INSERT INTO invitations (hash, expires_at) VALUES ($1, $2);

-- name: TakeInvitation :execrows
DELETE FROM invitations WHERE hash = @hash AND expires_at > @now;

-- name: DeleteOldInvitations :exec
DELETE FROM invitations WHERE expires_at <= $1;

-- name: AddDevice :exec
INSERT INTO devices (id, hash, name, created_at, seen_at, push_endpoint, push_key, push_auth) VALUES (@id, @hash, @name, @now, @now, '', '', '');

-- name: DeviceByHash :one
SELECT * FROM devices WHERE hash = @hash AND seen_at > @since;

-- name: GetDevice :one
SELECT * FROM devices WHERE id = $1;

-- name: ListDevices :many
SELECT * FROM devices WHERE seen_at > $1 ORDER BY created_at, id;

-- name: SeeDevice :exec
UPDATE devices SET seen_at = $2 WHERE id = $1;

-- name: DeleteDevice :execrows
DELETE FROM devices WHERE id = $1;

-- name: DeleteOldDevices :exec
DELETE FROM devices WHERE seen_at <= $1;

-- name: Subscribe :exec
UPDATE devices SET push_endpoint = $2, push_key = $3, push_auth = $4 WHERE id = $1;

-- name: DropSubscription :exec
UPDATE devices SET push_endpoint = '', push_key = '', push_auth = '' WHERE push_endpoint = $1;

-- name: AddNotices :execrows
INSERT INTO notices (device_id, run_id, seq, due_at, tries)
SELECT id, CAST(@run_id AS text), CAST(@seq AS bigint), 0, 0 FROM devices WHERE push_endpoint <> '' AND seen_at > @since;

-- name: ListNotices :many
SELECT * FROM notices ORDER BY due_at, run_id, seq LIMIT $1;

-- name: ClaimNotice :execrows
UPDATE notices SET due_at = @due_at, tries = tries + 1 WHERE device_id = @device_id AND run_id = @run_id AND seq = @seq AND tries = @tries;

-- name: DeleteNotice :exec
DELETE FROM notices WHERE device_id = $1 AND run_id = $2 AND seq = $3;
