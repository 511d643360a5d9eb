import { Play } from "lucide-react";
import { statusFilters } from "~/goals/useGoals";
import { useQueryParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { Page } from "~/ui/Page";
import { Empty, PagedList } from "~/ui/States";
import { Filter } from "~/ui/Tabs";
import { RunRow, useRuns } from "./RunRow";

export default function RunsScreen() {
  const [status, setStatus] = useQueryParam("status");
  const runs = useRuns(useProject(), status);
  return (
    <Page title="Runs" bar={<Filter label="Status" options={statusFilters} value={status} onChange={setStatus} />}>
      <PagedList
        query={runs}
        empty={
          <Empty icon={Play} title={status ? "No run matches" : "No runs yet"}>
            Every goal, task and template is carried out as a run.
          </Empty>
        }
      >
        {(run) => <RunRow key={run.id} run={run} />}
      </PagedList>
    </Page>
  );
}
