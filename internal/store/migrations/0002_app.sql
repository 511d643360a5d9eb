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

-- Milestones are the few events among an agent's many. The condition must stay
-- word for word as the queries have it, or SQLite does not use the index.
CREATE INDEX milestones_by_run ON events (run_id, seq)
WHERE type NOT IN ('output', 'agent.message', 'agent.toolCall', 'agent.toolResult', 'tool.call', 'model.charge');
CREATE INDEX milestones_by_age ON events (at, run_id, seq)
WHERE type NOT IN ('output', 'agent.message', 'agent.toolCall', 'agent.toolResult', 'tool.call', 'model.charge');

CREATE INDEX ledger_by_age ON ledger (created_at);

-- What retention has removed from a run.
CREATE TABLE pruned (
  run_id text NOT NULL REFERENCES runs,
  part text NOT NULL,
  PRIMARY KEY (run_id, part)
);
