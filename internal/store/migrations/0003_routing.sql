-- +goose Up
-- What a running attempt takes a place on.
ALTER TABLE attempts ADD COLUMN account text NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN target text NOT NULL DEFAULT '';

-- Provider accounts that are closed to new attempts.
CREATE TABLE troubles (
  account text NOT NULL PRIMARY KEY,
  doc text NOT NULL
);

-- A row for each ended attempt that had a sandbox. Those of checks have no backend.
CREATE TABLE outcomes (
  attempt_id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  project text NOT NULL,
  of_goal boolean NOT NULL,
  proven boolean NOT NULL,
  agent text NOT NULL,
  profile_id text NOT NULL,
  role text NOT NULL,
  backend text NOT NULL,
  model text NOT NULL,
  target text NOT NULL,
  fate text NOT NULL,
  model_cost bigint NOT NULL,
  compute_cost bigint NOT NULL,
  outside_cost bigint NOT NULL,
  millis bigint NOT NULL,
  ended_at bigint NOT NULL
);
CREATE INDEX outcomes_by_age ON outcomes (ended_at);
CREATE INDEX outcomes_of_models ON outcomes (ended_at) WHERE model <> '';
CREATE INDEX outcomes_of_goals ON outcomes (run_id) WHERE of_goal;
