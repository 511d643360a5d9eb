-- +goose Up
-- The attempts of agents are listed across runs. Those of checks and merges have no agent.
ALTER TABLE attempts ADD COLUMN agent text NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN project text NOT NULL DEFAULT '';
CREATE INDEX attempts_of_agents ON attempts (created_at, id, project, agent, status) WHERE agent <> '';
