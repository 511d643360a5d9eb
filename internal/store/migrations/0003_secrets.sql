-- References only: no value, and nothing derived from one. A secret may be set
-- before its project exists, so the project is no foreign key.

-- +goose Up
CREATE TABLE secrets (
  project text NOT NULL,
  name text NOT NULL,
  provider_ref text NOT NULL,
  purpose text NOT NULL,
  version bigint NOT NULL,
  created_at bigint NOT NULL,
  updated_at bigint NOT NULL,
  PRIMARY KEY (project, name)
);
