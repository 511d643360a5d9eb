-- +goose Up

-- Browsers that are signed in.
CREATE TABLE devices (
  id text NOT NULL PRIMARY KEY,
  hash text NOT NULL UNIQUE, -- of the cookie
  name text NOT NULL,
  created_at bigint NOT NULL,
  seen_at bigint NOT NULL,
  push_endpoint text NOT NULL, -- empty: it takes no pushes
  push_key text NOT NULL,
  push_auth text NOT NULL
);

-- Links and pairing codes that have not been used.
CREATE TABLE invitations (
  hash text NOT NULL PRIMARY KEY,
  expires_at bigint NOT NULL
);

-- Pushes that are owed, each written with the event that it tells of.
CREATE TABLE notices (
  device_id text NOT NULL REFERENCES devices ON DELETE CASCADE,
  run_id text NOT NULL,
  seq bigint NOT NULL,
  due_at bigint NOT NULL,
  tries bigint NOT NULL,
  PRIMARY KEY (device_id, run_id, seq)
);

-- Milestones are the few events among an agent's many.
CREATE INDEX milestones_by_run ON events (run_id, seq) WHERE listed_in <> '';
CREATE INDEX milestones_by_kind ON events (listed_in, type, at, run_id, seq) WHERE listed_in <> '';

CREATE INDEX charges_by_age ON ledger (created_at, project, cost) WHERE cost <> 0;

-- What retention has removed from a run.
CREATE TABLE pruned (
  run_id text NOT NULL REFERENCES runs,
  part text NOT NULL,
  PRIMARY KEY (run_id, part)
);
