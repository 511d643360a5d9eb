import type { ComponentType } from "react";
import { lazily } from "~/lib/lazily";

type Section = { id: string; label: string; group: "Project" | "Routines" | "Server" | "You"; View: ComponentType };

const view = <Name extends string>(load: () => Promise<Record<Name, ComponentType>>, name: Name) =>
  lazily(async () => ({ default: (await load())[name] }));

const project = () => import("./Project");
const entries = () => import("./EntrySections");
const server = () => import("./Server");

/** The sections of Settings, in the order of their menu. */
export const sections: Section[] = [
  { id: "project", label: "General", group: "Project", View: view(project, "General") },
  { id: "repositories", label: "Repositories", group: "Project", View: view(entries, "Repositories") },
  { id: "criteria", label: "Standing criteria", group: "Project", View: view(entries, "Criteria") },
  { id: "mcp", label: "MCP servers", group: "Project", View: view(entries, "McpServers") },
  { id: "environments", label: "Environments", group: "Project", View: view(entries, "Environments") },
  { id: "secrets", label: "Secrets", group: "Project", View: view(() => import("./Secrets"), "Secrets") },
  { id: "capabilities", label: "Capabilities", group: "Project", View: view(entries, "Capabilities") },
  { id: "policy", label: "Policy", group: "Project", View: view(project, "Policy") },
  { id: "yaml", label: "agentos.yml", group: "Project", View: view(() => import("./Yaml"), "Yaml") },
  { id: "templates", label: "Templates", group: "Routines", View: view(entries, "Templates") },
  { id: "triggers", label: "Triggers", group: "Routines", View: view(entries, "Triggers") },
  { id: "automations", label: "Automations", group: "Routines", View: view(entries, "Automations") },
  {
    id: "providers",
    label: "Providers and prices",
    group: "Server",
    View: view(() => import("./Providers"), "Providers"),
  },
  { id: "routing", label: "Routing", group: "Server", View: view(() => import("./Routing"), "Routing") },
  { id: "budgets", label: "Budgets", group: "Server", View: view(server, "Budgets") },
  { id: "targets", label: "Targets", group: "Server", View: view(() => import("./Targets"), "Targets") },
  { id: "retention", label: "Retention", group: "Server", View: view(server, "Retention") },
  { id: "backup", label: "Backup", group: "Server", View: view(() => import("./Backup"), "Backup") },
  { id: "tokens", label: "API tokens", group: "Server", View: view(() => import("./Tokens"), "Tokens") },
  { id: "server", label: "Address and more", group: "Server", View: view(server, "Rest") },
  { id: "devices", label: "Devices and push", group: "You", View: view(() => import("./Devices"), "Devices") },
  { id: "appearance", label: "Appearance", group: "You", View: view(() => import("./Appearance"), "Appearance") },
];
