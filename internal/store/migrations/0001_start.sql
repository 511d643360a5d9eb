-- One schema for SQLite and PostgreSQL. An entity is a JSON document in "doc";
-- the other columns are what queries filter, sort or lock on. Times are
-- microseconds since 1970 and money is micro-dollars.

-- +goose Up
CREATE TABLE projects (
  slug text NOT NULL PRIMARY KEY,
  doc text NOT NULL
);

CREATE TABLE profiles (
  id text NOT NULL PRIMARY KEY,
  project text NOT NULL REFERENCES projects,
  doc text NOT NULL
);

CREATE TABLE runs (
  id text NOT NULL PRIMARY KEY,
  project text NOT NULL REFERENCES projects,
  status text NOT NULL,
  created_at bigint NOT NULL,
  wake_at bigint NOT NULL, -- 0: no timer
  cap_cost bigint NOT NULL,
  cap_tokens bigint NOT NULL,
  source text NOT NULL, -- empty unless a trigger or a schedule started it
  doc text NOT NULL
);
CREATE INDEX runs_of_sources ON runs (status, source) WHERE source <> '';
CREATE INDEX runs_by_source ON runs (source, created_at) WHERE source <> '';
CREATE INDEX runs_by_age ON runs (created_at, id, project);
CREATE INDEX runs_by_status ON runs (status, created_at, id, project);
CREATE INDEX runs_by_wake ON runs (wake_at) WHERE wake_at > 0;

CREATE TABLE goals (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  project text NOT NULL REFERENCES projects,
  status text NOT NULL,
  created_at bigint NOT NULL,
  search text NOT NULL, -- lower case
  doc text NOT NULL
);
CREATE INDEX goals_by_age ON goals (created_at, id, project);
CREATE INDEX goals_by_status ON goals (status, created_at, id, project);
CREATE INDEX goals_by_run ON goals (run_id);

CREATE TABLE plans (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  version bigint NOT NULL,
  doc text NOT NULL,
  UNIQUE (run_id, version)
);

CREATE TABLE tasks (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  ordinal bigint NOT NULL,
  project text NOT NULL REFERENCES projects,
  status text NOT NULL,
  created_at bigint NOT NULL,
  card boolean NOT NULL,
  archived boolean NOT NULL,
  search text NOT NULL, -- lower case
  doc text NOT NULL,
  UNIQUE (run_id, ordinal)
);
CREATE INDEX cards_by_age ON tasks (project, created_at, id) WHERE card;
CREATE INDEX cards_by_shelf ON tasks (project, archived, created_at, id) WHERE card;
CREATE INDEX cards_by_column ON tasks (project, archived, status, created_at, id) WHERE card;

CREATE TABLE attempts (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  ordinal bigint NOT NULL,
  status text NOT NULL,
  priority bigint NOT NULL,
  created_at bigint NOT NULL,
  node text NOT NULL,
  fence bigint NOT NULL,
  halted boolean NOT NULL,
  seen_at bigint NOT NULL, -- the lease's last renewal
  account text NOT NULL, -- with the target, what it takes a place on while it runs
  target text NOT NULL,
  agent text NOT NULL, -- empty for checks and merges
  project text NOT NULL,
  doc text NOT NULL,
  UNIQUE (run_id, ordinal)
);
CREATE INDEX attempts_live ON attempts (priority DESC, created_at) WHERE status <> 'ended';
CREATE INDEX attempts_of_agents ON attempts (created_at, id, project, agent, status) WHERE agent <> '';

CREATE TABLE evaluations (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  ordinal bigint NOT NULL,
  doc text NOT NULL,
  UNIQUE (run_id, ordinal)
);

CREATE TABLE inbox (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  ordinal bigint NOT NULL,
  status text NOT NULL,
  created_at bigint NOT NULL,
  doc text NOT NULL,
  UNIQUE (run_id, ordinal)
);
CREATE INDEX inbox_by_status ON inbox (status, created_at, id);

-- Calls to outside tools, each recorded before it is sent.
CREATE TABLE calls (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  project text NOT NULL,
  server text NOT NULL,
  tool text NOT NULL,
  mutating boolean NOT NULL,
  sent_at bigint NOT NULL,
  doc text NOT NULL
);
CREATE INDEX calls_by_run ON calls (run_id, sent_at, id);
CREATE INDEX calls_by_server ON calls (project, server, sent_at);

-- Decisions, artifacts, evidence and messages: written once, never changed.
CREATE TABLE records (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  kind text NOT NULL,
  ordinal bigint NOT NULL,
  doc text NOT NULL,
  UNIQUE (run_id, kind, ordinal)
);

CREATE TABLE events (
  run_id text NOT NULL REFERENCES runs,
  seq bigint NOT NULL,
  type text NOT NULL,
  attempt_id text NOT NULL,
  at bigint NOT NULL,
  listed_in text NOT NULL, -- the run's project if it is a milestone, and else empty
  payload text NOT NULL,
  payload_hash text NOT NULL,
  hash text NOT NULL,
  PRIMARY KEY (run_id, seq)
);
-- Milestones are the few events among an agent's many.
CREATE INDEX milestones_by_run ON events (run_id, seq) WHERE listed_in <> '';
CREATE INDEX milestones_by_kind ON events (listed_in, type, at, run_id, seq) WHERE listed_in <> '';

-- Running totals of the ledger, one row for each task, run, project's day and day.
CREATE TABLE balances (
  scope text NOT NULL PRIMARY KEY,
  spent_cost bigint NOT NULL,
  spent_tokens bigint NOT NULL,
  held_cost bigint NOT NULL,
  held_tokens bigint NOT NULL
);

CREATE TABLE ledger (
  id text NOT NULL PRIMARY KEY,
  run_id text NOT NULL REFERENCES runs,
  attempt_id text NOT NULL,
  created_at bigint NOT NULL,
  settled boolean NOT NULL,
  project text NOT NULL,
  cost bigint NOT NULL, -- 0 until it is settled
  doc text NOT NULL
);
CREATE INDEX ledger_by_run ON ledger (run_id, created_at, id);
CREATE INDEX ledger_open ON ledger (attempt_id) WHERE NOT settled;
CREATE INDEX charges_by_age ON ledger (created_at, project, cost) WHERE cost <> 0;

CREATE TABLE tokens (
  id text NOT NULL PRIMARY KEY,
  hash text NOT NULL UNIQUE,
  doc text NOT NULL
);

CREATE TABLE requests (
  key text NOT NULL PRIMARY KEY,
  fingerprint text NOT NULL,
  subject text NOT NULL,
  created_at bigint NOT NULL
);

CREATE TABLE project_files (
  project text NOT NULL PRIMARY KEY REFERENCES projects,
  version bigint NOT NULL, -- counts the saves
  folder text NOT NULL,
  content bytea NOT NULL
);

-- An agent that returns to an earlier profile has it here twice.
CREATE TABLE profile_history (
  project text NOT NULL REFERENCES projects,
  agent text NOT NULL,
  seq bigint NOT NULL,
  profile_id text NOT NULL REFERENCES profiles,
  PRIMARY KEY (project, agent, seq)
);

-- References only: no value, and nothing derived from one. A secret may be set
-- before its project exists, so the project is no foreign key.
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

-- A row for each file and folder but the root. Paths are bytes, so that both
-- databases sort them alike and a subtree is one range of the key.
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

-- Triggers, automations and scheduled cards. The id is project/kind/name.
CREATE TABLE sources (
  id text NOT NULL PRIMARY KEY,
  project text NOT NULL REFERENCES projects,
  due_at bigint NOT NULL, -- 0: no slot is coming
  alarm_run text NOT NULL,
  doc text NOT NULL
);
CREATE INDEX sources_by_due ON sources (due_at) WHERE due_at > 0;

CREATE TABLE fires (
  id text NOT NULL PRIMARY KEY,
  source text NOT NULL,
  status text NOT NULL,
  created_at bigint NOT NULL,
  delivery text NOT NULL, -- a hash, as is the key
  fire_key text NOT NULL,
  run_id text NOT NULL,
  doc text NOT NULL
);
CREATE INDEX fires_by_age ON fires (source, created_at, id, status);
CREATE INDEX fires_by_delivery ON fires (source, delivery, created_at);
CREATE INDEX fires_by_key ON fires (source, fire_key, created_at);
CREATE INDEX fires_queued ON fires (status, source, created_at, id) WHERE status = 'queued';

CREATE TABLE payloads (
  fire_id text NOT NULL PRIMARY KEY REFERENCES fires ON DELETE CASCADE,
  content text NOT NULL
);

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

-- What retention has removed from a run.
CREATE TABLE pruned (
  run_id text NOT NULL REFERENCES runs,
  part text NOT NULL,
  PRIMARY KEY (run_id, part)
);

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
CREATE INDEX outcomes_by_run ON outcomes (run_id);
CREATE INDEX outcomes_of_models ON outcomes (ended_at) WHERE model <> '';

-- Workers that have been linked. One counts only while it has a token.
CREATE TABLE workers (
  name text NOT NULL PRIMARY KEY,
  node text NOT NULL, -- empty once its link has ended
  link text NOT NULL,
  instance text NOT NULL,
  seen_at bigint NOT NULL,
  doc text NOT NULL
);

-- What a lone server keeps in files and a cluster's nodes share, encrypted with the cluster's key.
CREATE TABLE shared_files (
  name text NOT NULL PRIMARY KEY,
  content bytea NOT NULL
);

-- The commits that a cluster's mirrors keep. The pack is a blob that leads from the base to the commit.
CREATE TABLE shared_commits (
  mirror text NOT NULL,
  id text NOT NULL,
  base text NOT NULL, -- empty: the pack has all of its history
  pack text NOT NULL,
  snapshot text NOT NULL,
  created_at bigint NOT NULL,
  PRIMARY KEY (mirror, id)
);
CREATE INDEX shared_commits_by_base ON shared_commits (mirror, base);
CREATE INDEX shared_commits_by_age ON shared_commits (mirror, created_at);
CREATE INDEX shared_commits_by_pack ON shared_commits (pack);

-- The runs whose pull requests are open, and so are watched.
CREATE TABLE open_pulls (
  run_id text NOT NULL PRIMARY KEY REFERENCES runs,
  project text NOT NULL,
  repo text NOT NULL -- the project's name for it, or empty
);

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
