import {
  Bot,
  Boxes,
  CalendarClock,
  GitBranch,
  LayoutTemplate,
  ListChecks,
  type LucideIcon,
  Plug,
  Sparkles,
  Target,
  WandSparkles,
  Webhook,
} from "lucide-react";
import { cronInWords } from "~/lib/cron";
import { dotted } from "~/lib/format";

type Value = Record<string, unknown>;

/** Kind describes a section of agentos.yml whose entries have names. Its form comes from the file's schema. */
export type Kind = {
  section: string;
  /** One entry, in words. */
  noun: string;
  icon: LucideIcon;
  about: string;
  /** The keys that its form leads with. */
  first?: string[];
  summary: (value: Value) => unknown;
  /** Comes before the names of its agents. Default: "Used by". */
  verb?: string;
};

export const agents: Kind = {
  section: "agents",
  noun: "agent",
  icon: Bot,
  about: "A role, and all that it is granted.",
  first: ["title", "model", "prompt", "skills", "repos", "mcp", "files"],
  summary: (agent) => agent.title,
};

export const skills: Kind = {
  section: "skills",
  noun: "skill",
  icon: WandSparkles,
  about: "Instructions, or a file, that an agent can use by name.",
  first: ["description", "body"],
  summary: (skill) => skill.description,
};

export const repos: Kind = {
  section: "repos",
  noun: "repository",
  icon: GitBranch,
  about: "What goals and agents can work on. A credential stays on the server.",
  first: ["url", "defaultBranch", "credential", "setup"],
  summary: (repo) => repo.url,
};

export const mcp: Kind = {
  section: "mcp",
  noun: "MCP server",
  icon: Plug,
  about: "Outside tools, reached through the gateway, which adds their credentials.",
  first: ["url", "credential", "class", "command"],
  summary: (server) => server.url ?? server.command,
};

export const environments: Kind = {
  section: "environments",
  noun: "environment",
  icon: Boxes,
  about: "A sandbox's network and variables.",
  first: ["networking", "allowedHosts", "variables", "secrets"],
  summary: (environment) =>
    environment.networking === "open" ? "Every public address" : dotted(environment.allowedHosts) || "No network",
};

export const capabilities: Kind = {
  section: "capabilities",
  noun: "capability",
  icon: Sparkles,
  about: "Competences that an agent can be declared to have, and that work can ask for.",
  summary: String,
};

export const templates: Kind = {
  section: "templates",
  noun: "template",
  verb: "Runs",
  icon: LayoutTemplate,
  about: "Chains of tasks that are written in advance.",
  first: ["name", "description", "variables", "steps"],
  summary: (template) => template.description ?? template.name,
};

export const criteria: Kind = {
  section: "criteria",
  noun: "criterion",
  icon: ListChecks,
  about: "What every goal on a repository must meet, besides its own criteria.",
  first: ["command", "repo", "statement"],
  summary: (criterion) => dotted(criterion.statement ?? criterion.command ?? criterion.rubric, criterion.repo),
};

export const goalTemplates: Kind = {
  section: "goalTemplates",
  noun: "goal template",
  verb: "Runs",
  icon: Target,
  about: "Criteria, grants and a cap, approved in advance for triggers and automations to start.",
  first: ["objective", "repo", "criteria", "budget"],
  summary: (goal) => goal.objective,
};

export const triggers: Kind = {
  section: "triggers",
  noun: "trigger",
  verb: "Runs",
  icon: Webhook,
  about: "Signed webhooks that start work.",
  first: ["agent", "template", "prompt", "secret"],
  summary: (trigger) => trigger.template ?? trigger.goal ?? trigger.prompt,
};

export const automations: Kind = {
  section: "automations",
  noun: "automation",
  verb: "Runs",
  icon: CalendarClock,
  about: "Work that starts by the clock.",
  first: ["cron", "timezone", "agent", "template", "prompt"],
  summary: (automation) =>
    dotted(cronInWords(String(automation.cron)), automation.timezone, automation.template, automation.goal),
};
