-- fulltext.go runs this file, and then adds each database's own index of memories.terms.

-- +goose Up
CREATE TABLE memories (
  id text NOT NULL PRIMARY KEY,
  seq bigint NOT NULL,
  project text NOT NULL, -- empty for the user's and the organization's
  scope text NOT NULL,
  audience text NOT NULL, -- a hash of the project, scope, repository and sensitivity
  kind text NOT NULL,
  subject text NOT NULL, -- lower case
  status text NOT NULL,
  expires_at bigint NOT NULL, -- 0: never
  due_at bigint NOT NULL, -- when it needs a look; 0: never
  created_at bigint NOT NULL,
  terms text NOT NULL, -- empty once it is retired
  doc text NOT NULL
);
CREATE INDEX memories_by_seq ON memories (seq, project, audience, expires_at); -- all that a search filters by
CREATE INDEX memories_by_age ON memories (created_at, id);
CREATE INDEX memories_latest ON memories (project, kind, seq) WHERE status = 'active';
CREATE INDEX memories_by_subject ON memories (subject) WHERE status = 'active';

-- How many entries have each term.
CREATE TABLE memory_terms (
  term text NOT NULL PRIMARY KEY,
  entries bigint NOT NULL
);

-- One row, which every change to memory, proposals and postmortems locks first.
CREATE TABLE memory_lock (
  held boolean NOT NULL
);
INSERT INTO memory_lock (held) VALUES (true);

CREATE TABLE lessons (
  id text NOT NULL PRIMARY KEY,
  project text NOT NULL REFERENCES projects,
  status text NOT NULL,
  run_id text NOT NULL,
  fingerprint text NOT NULL, -- of its first version
  created_at bigint NOT NULL,
  file_before bytea NOT NULL, -- agentos.yml, while the proposal is applied to it
  doc text NOT NULL
);
CREATE INDEX lessons_by_status ON lessons (project, status, created_at, id);
CREATE INDEX lessons_by_fingerprint ON lessons (project, fingerprint);
CREATE INDEX lessons_by_run ON lessons (run_id);

CREATE TABLE postmortems (
  id text NOT NULL PRIMARY KEY,
  project text NOT NULL REFERENCES projects,
  run_id text NOT NULL REFERENCES runs,
  review text NOT NULL,
  created_at bigint NOT NULL,
  doc text NOT NULL
);
CREATE INDEX postmortems_by_age ON postmortems (project, created_at, id);
CREATE INDEX postmortems_by_run ON postmortems (run_id);
CREATE INDEX postmortems_due ON postmortems (created_at) WHERE review = 'due';

-- The runs of postmortems' reviewers.
CREATE TABLE inquests (
  run_id text NOT NULL PRIMARY KEY REFERENCES runs,
  source text NOT NULL, -- of the run under review
  cost bigint NOT NULL, -- its cap, and what it spent once it is over
  created_at bigint NOT NULL
);
CREATE INDEX inquests_by_age ON inquests (created_at);

-- Runs that have come to rest and have not been looked back on, each written with its event.
CREATE TABLE rests (
  run_id text NOT NULL,
  seq bigint NOT NULL,
  at bigint NOT NULL,
  PRIMARY KEY (run_id, seq)
);
