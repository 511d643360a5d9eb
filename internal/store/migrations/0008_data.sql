-- +goose Up
-- One row: domain.Format. Every later format keeps this table as it is, so that any release can tell that it is too old.
CREATE TABLE home_format (
  version bigint NOT NULL
);
INSERT INTO home_format (version) VALUES (1);

-- Legal holds. One that is released stays, as the record of who held what and why.
CREATE TABLE holds (
  id text NOT NULL PRIMARY KEY,
  project text NOT NULL REFERENCES projects,
  run_id text NOT NULL, -- empty: the whole project
  released boolean NOT NULL,
  created_at bigint NOT NULL,
  doc text NOT NULL
);
CREATE INDEX holds_in_force ON holds (project, run_id) WHERE NOT released;

-- Blobs that something has let go of, or has yet to refer to. Retention removes each, unless it is in use.
CREATE TABLE loose_blobs (
  hash text NOT NULL PRIMARY KEY,
  size bigint NOT NULL
);

CREATE INDEX outcomes_by_run ON outcomes (run_id);
