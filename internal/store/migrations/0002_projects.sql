-- +goose Up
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
