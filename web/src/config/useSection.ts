import { inProject, type Schema, useApi } from "~/api/client";

import { useProject } from "~/shell/project";
import type { Hints } from "./ValueField";

export type Entry = Schema<"SectionEntry">;

export const useSection = (section: string) =>
  useApi("get", "/projects/{project}/config/{section}", { params: { path: { project: useProject(), section } } });

export const useUses = () => useApi("get", "/projects/{project}/uses", inProject(useProject())).data;

/** useProjectHints suggests the project's own names wherever a key refers to one. */
export function useProjectHints(): Hints {
  const here = inProject(useProject());
  const project = useApi("get", "/projects/{project}", here).data;
  const secrets = useApi("get", "/projects/{project}/secrets", here).data?.items?.map(({ name }) => name);
  const capabilities = useApi("get", "/projects/{project}/capabilities", here).data?.items?.map(({ name }) => name);
  const models = Object.keys(useApi("get", "/settings/budgets").data?.prices ?? {});
  const [agents, repos, mcp, skills, templates, environments] = (
    ["agents", "repos", "mcp", "skills", "templates", "environments"] as const
  ).map((key) => project?.[key] ?? undefined);
  return {
    labels: {
      mcp: "MCP servers",
      repos: "Repositories",
      "repos.id": "Repository",
      "mcp.id": "Server",
      "environment.id": "Name",
      env: "Variables",
      cost: "Spend cap ($)",
      oauth: "OAuth",
      github: "GitHub",
      backend: "Harness",
    },
    suggestions: {
      ...{
        agent: agents,
        collaboration: agents,
        skills,
        template: templates,
        repo: repos,
        repos,
        "repos.id": repos,
        "mcp.id": mcp,
        "environment.id": environments,
      },
      ...{
        credential: secrets,
        secret: secrets,
        secrets,
        clientSecret: secrets,
        registries: secrets,
        capabilities,
        deny: capabilities,
        model: models,
        models,
      },
      timezone: Intl.supportedValuesOf("timeZone"),
    },
  };
}
