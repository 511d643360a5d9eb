import { Play } from "lucide-react";
import { api } from "~/api/client";
import { usePages } from "~/api/usePages";
import { type Status, statusFilters } from "~/goals/useGoals";
import { money, sentence } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { List, Row } from "~/ui/List";
import { Page } from "~/ui/Page";
import { Empty, Loaded, More } from "~/ui/States";
import { StatusIcon } from "~/ui/Status";
import { Filter } from "~/ui/Tabs";
import { Ago, Ticked } from "~/ui/Text";

export default function RunsScreen() {
  const [status, setStatus] = useQueryParam("status");
  const query = { project: useProject(), status: (status || undefined) as Status };
  const runs = usePages("/runs", query, (cursor) => api.GET("/runs", { params: { query: { ...query, cursor } } }));
  return (
    <Page title="Runs" bar={<Filter label="Status" options={statusFilters} value={status} onChange={setStatus} />}>
      <Loaded query={runs}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={Play} title={status ? "No run matches" : "No runs yet"}>
              Every goal, task and template is carried out as a run.
            </Empty>
          ) : (
            <List flush>
              {items.map((run) => (
                <Row
                  key={run.id}
                  href={`/runs/${run.id}${run.status === "active" ? "/log" : ""}`}
                  icon={<StatusIcon status={run.status} />}
                  title={run.title}
                  detail={run.status === "stopped" && run.ending && <Ticked>{sentence(run.ending.cause)}</Ticked>}
                  meta={
                    <>
                      <span>
                        {[run.goalId ? "Goal" : "Task", run.route.model ?? run.route.backend]
                          .filter(Boolean)
                          .join(" · ")}
                      </span>
                      <span className="text-right md:w-13">{money(run.spendUsd)}</span>
                      <Ago at={run.createdAt} className="text-right md:w-14" />
                    </>
                  }
                />
              ))}
            </List>
          )
        }
      </Loaded>
      <More query={runs} />
    </Page>
  );
}
