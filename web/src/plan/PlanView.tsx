import { Workflow } from "lucide-react";
import { api, byId, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { useQueryParam } from "~/lib/url";
import { Button } from "~/ui/Button";
import { Notice } from "~/ui/Notice";
import { Body } from "~/ui/Page";
import { Empty } from "~/ui/States";
import { LevelBadge } from "~/ui/Status";
import { Filter } from "~/ui/Tabs";
import { Assessment } from "~/work/Assessment";
import type { Work } from "~/work/work";
import { Graph } from "./Graph";

export default function PlanView({ work: { run, standing } }: { work: Work }) {
  const goal = run.goalId ?? "";
  const plans =
    useApi("get", "/goals/{id}/plans", byId(goal), { enabled: !!goal, meta: { run: run.id } }).data?.items ?? [];
  const [version, setVersion] = useQueryParam("version", String(run.plan.version));
  const plan = plans.find((plan) => String(plan.version) === version) ?? run.plan;
  const approve = useAction(
    () => api.POST("/goals/{id}/plans/{version}/approve", { params: { path: { id: goal, version: plan.version } } }),
    { done: "Plan approved" },
  );
  const latest = plan.version === run.plan.version;
  const below = (run.tasks ?? []).filter((task) => task.parentId);
  const tasks = below.filter(
    (task) => plan.taskIds?.includes(task.id) || (latest && (task.origin === "fork" || task.origin === "delegation")),
  );
  const approval = (
    <Button look="primary" isPending={approve.isPending} onPress={() => approve.mutate()}>
      Approve the plan
    </Button>
  );
  return (
    <Body>
      {latest && standing.question?.kind === "plan" && (
        <Notice tone="warn" title="None of this plan starts until you approve it" actions={approval} />
      )}
      <div className="space-y-3">
        <div className="flex flex-wrap items-center gap-2">
          {plans.length > 1 && (
            <Filter
              label="Version"
              options={Object.fromEntries(plans.map((p) => [p.version, `Version ${p.version}`]))}
              value={version}
              onChange={setVersion}
            />
          )}
          <span className="ml-auto" />
          {goal && <LevelBadge level={plan.riskClass} of="risk" />}
          {plan.confidence && <span className="text-soft text-xs">The planner's confidence is {plan.confidence}</span>}
        </div>
        {tasks.length > 0 ? (
          <Graph tasks={tasks} critical={plan.criticalPath ?? []} />
        ) : (
          <Empty icon={Workflow} title="This version has one task">
            One agent works on all of it.
          </Empty>
        )}
      </div>
      <Assessment of={plan} />
    </Body>
  );
}
