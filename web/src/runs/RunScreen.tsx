import { Navigate } from "@tanstack/react-router";
import { usePathParam } from "~/lib/url";
import { subjectOf } from "~/work/links";
import { Unloaded, useRun } from "~/work/WorkPage";

/** A run is shown on the page of its goal or task. */
export default function RunScreen() {
  const query = useRun(usePathParam("id"));
  const tab = usePathParam("tab") || "timeline";
  if (!query.data) return <Unloaded title="Run" query={query} />;
  return (
    <Navigate
      replace
      search
      to={`${subjectOf({ goalId: query.data.goalId, taskId: query.data.tasks?.[0]?.id })}/${tab}`}
    />
  );
}
