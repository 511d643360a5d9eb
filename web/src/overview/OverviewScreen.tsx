import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { DailyChart, totalOf, useDailySpend } from "~/costs/Charts";
import { GoalRow } from "~/goals/GoalRow";
import { useGoals } from "~/goals/useGoals";
import { ItemRow } from "~/inbox/ItemRow";
import { byUrgency, useInbox } from "~/inbox/useInbox";
import { money } from "~/lib/format";
import { RunRow, useRuns } from "~/runs/RunRow";
import { useProject } from "~/shell/project";
import { LinkButton } from "~/ui/Button";
import { Link } from "~/ui/Link";
import { List } from "~/ui/List";
import { Stat } from "~/ui/Meter";
import { Body, Page, Section } from "~/ui/Page";
import { Loaded, Nothing } from "~/ui/States";

const longest = 6;

function Shelf({ title, all, none, rows }: { title: string; all: string; none?: string; rows: ReactNode[] }) {
  const more = rows.length > longest && (
    <Link href={all} className="text-soft hover:text-ink">
      See all
    </Link>
  );
  return (
    <Section title={title} actions={more}>
      {rows.length > 0 ? <List>{rows.slice(0, longest)}</List> : <Nothing>{none}</Nothing>}
    </Section>
  );
}

function useRows(project: string, status: string) {
  const query = useGoals({ project, status, limit: longest + 1 });
  return { ...query, rows: (query.data ?? []).map((goal) => <GoalRow key={goal.id} goal={goal} />) };
}

export default function OverviewScreen() {
  const project = useProject();
  const questions = byUrgency(useInbox("open").data ?? []);
  const [toApprove, stopped] = [useRows(project, "awaiting-approval"), useRows(project, "stopped")];
  const completed = useRows(project, "completed");
  const working = [
    ...(useRuns(project, "active").data ?? []),
    ...(useRuns(project, "draft").data ?? []).filter((run) => run.goalId),
  ];
  const days = useDailySpend(project).data?.days;
  const goals = `/p/${project}/goals`;
  const cost = (
    <Section title="Cost">
      <div className="grid grid-cols-2 gap-3">
        <Stat label="Today" value={money(days?.at(-1)?.spentUsd ?? 0)} />
        <Stat label="In 30 days" value={money(totalOf(days))} />
      </div>
      <DailyChart project={project} />
    </Section>
  );
  return (
    <Page
      title="Overview"
      actions={
        <LinkButton look="primary" icon={Plus} href={`${goals}/new`}>
          New goal
        </LinkButton>
      }
    >
      <Loaded query={completed}>
        {() => (
          <Body aside={cost}>
            <Shelf
              title="Needs you"
              all="/inbox"
              none="No decision is waiting."
              rows={[...questions.map((item) => <ItemRow key={item.id} item={item} />), ...toApprove.rows]}
            />
            {stopped.rows.length > 0 && <Shelf title="Stopped" all={`${goals}?status=stopped`} rows={stopped.rows} />}
            <Shelf
              title="In progress"
              all={`/p/${project}/runs?status=active`}
              none="No agent is at work."
              rows={working.map((run) => <RunRow key={run.id} run={run} />)}
            />
            <Shelf
              title="Completed"
              all={`${goals}?status=completed`}
              none="Proven goals will be listed here."
              rows={completed.rows}
            />
          </Body>
        )}
      </Loaded>
    </Page>
  );
}
