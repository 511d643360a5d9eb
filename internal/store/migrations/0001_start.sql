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
  doc text NOT NULL,
  UNIQUE (run_id, ordinal)
);
CREATE INDEX attempts_live ON attempts (priority DESC, created_at) WHERE status <> 'ended';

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
