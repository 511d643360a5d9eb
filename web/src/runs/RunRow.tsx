import { api, type Schema } from "~/api/client";
import { usePages } from "~/api/usePages";
import type { Status } from "~/goals/useGoals";
import { money, sentence } from "~/lib/format";
import { Row } from "~/ui/List";
import { StatusIcon } from "~/ui/Status";
import { Ago, Ticked } from "~/ui/Text";

export function useRuns(project: string, status: string) {
  const query = { project, status: (status || undefined) as Status };
  return usePages("/runs", query, (cursor) => api.GET("/runs", { params: { query: { ...query, cursor } } }));
}

export function RunRow({ run }: { run: Schema<"ListedRun"> }) {
  return (
    <Row
      href={`/runs/${run.id}${run.status === "active" ? "/log" : ""}`}
      icon={<StatusIcon status={run.goalId || run.approved || run.ending ? run.status : "todo"} />}
      title={run.title}
      detail={run.status === "stopped" && run.ending && <Ticked>{sentence(run.ending.cause)}</Ticked>}
      meta={
        <>
          <span>
            {[run.goalId ? "Goal" : "Task", run.source && run.source.kind !== "task" && run.source.name]
              .filter(Boolean)
              .join(" from ")}
          </span>
          <span className="text-right md:w-13">{money(run.spendUsd)}</span>
          <Ago at={run.createdAt} className="text-right md:w-14" />
        </>
      }
    />
  );
}
