import { Plus, SearchX, Target } from "lucide-react";
import { useGo, useQueryParam } from "~/lib/url";
import { useKeys } from "~/lib/useKeys";
import { useProject } from "~/shell/project";
import { LinkButton } from "~/ui/Button";
import { Page } from "~/ui/Page";
import { Empty, PagedList } from "~/ui/States";
import { Filter, SearchBox } from "~/ui/Tabs";
import { GoalRow } from "./GoalRow";
import { statusFilters, useGoals } from "./useGoals";

export default function GoalsScreen() {
  const [go, project] = [useGo(), useProject()];
  const [status, setStatus] = useQueryParam("status");
  const [q, setQ] = useQueryParam("q");
  const goals = useGoals({ project, status, q });
  useKeys({ c: () => go(`/p/${project}/goals/new`) });
  const create = (
    <LinkButton look="primary" icon={Plus} href={`/p/${project}/goals/new`}>
      New goal
    </LinkButton>
  );
  const none =
    status || q ? (
      <Empty icon={SearchX} title="No goal matches" />
    ) : (
      <Empty icon={Target} title="No goals yet" action={create}>
        State an outcome and how to check it. You come back to a proven branch, a safe stop, or one question.
      </Empty>
    );
  return (
    <Page
      title="Goals"
      actions={create}
      bar={
        <>
          <Filter label="Status" options={statusFilters} value={status} onChange={setStatus} />
          <SearchBox label="Search goals" value={q} onChange={setQ} />
        </>
      }
    >
      <PagedList query={goals} empty={none}>
        {(goal) => <GoalRow key={goal.id} goal={goal} />}
      </PagedList>
    </Page>
  );
}
