import { useEffect } from "react";
import { useApi } from "~/api/client";
import { remembered } from "~/lib/signal";
import { usePathParam } from "~/lib/url";

const lastProject = remembered("project", "");

export const useProjects = () => useApi("get", "/projects");

/** useProject names the project in the address or, on a screen that has none there, the one last seen. */
export function useProject() {
  const slugs = useProjects().data?.items?.map((project) => project.slug) ?? [];
  const last = lastProject.use();
  return (
    usePathParam("project") || (slugs.includes(last) ? last : (slugs.find((slug) => slug !== "default") ?? "default"))
  );
}

/** useBelongsTo makes a project the current one. */
export function useBelongsTo(project: string | undefined) {
  useEffect(() => {
    if (project) lastProject.set(project);
  }, [project]);
}
