-- +goose Up
-- The runs whose pull requests are open, and so are watched.
CREATE TABLE open_pulls (
  run_id text NOT NULL PRIMARY KEY REFERENCES runs,
  project text NOT NULL,
  repo text NOT NULL -- the project's name for it, or empty
);
