-- +goose Up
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
