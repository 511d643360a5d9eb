-- A row for each file and folder but the root. Paths are bytes, so that both
-- databases sort them alike and a subtree is one range of the key.

-- +goose Up
CREATE TABLE files (
  project text NOT NULL REFERENCES projects ON DELETE CASCADE,
  parent bytea NOT NULL, -- starts and ends with a slash
  name bytea NOT NULL,
  hash text NOT NULL, -- of the blob; empty for a folder
  size bigint NOT NULL,
  mime_type text NOT NULL,
  redacted boolean NOT NULL,
  updated_by text NOT NULL,
  updated_at bigint NOT NULL,
  PRIMARY KEY (project, parent, name)
);
