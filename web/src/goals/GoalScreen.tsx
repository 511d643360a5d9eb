import { Download, GitCompareArrows, ShieldCheck } from "lucide-react";
import { base, byId, type Schema, useApi } from "~/api/client";
import { capital, count, money } from "~/lib/format";
import { usePathParam } from "~/lib/url";
import { Steps } from "~/plan/Steps";
import { LinkButton } from "~/ui/Button";
import { Notice } from "~/ui/Notice";
import { Body, Facts, Section } from "~/ui/Page";
import { StatusBadge } from "~/ui/Status";
import { Prose } from "~/ui/Text";
import { Assessment } from "~/work/Assessment";
import { Criteria, judgementOf } from "~/work/Criteria";
import { ViewPull } from "~/work/Pull";
import { Sidebar } from "~/work/Sidebar";
import { Standing } from "~/work/Standing";
import { Thread } from "~/work/Thread";
import { Unloaded, useRun, WorkPage } from "~/work/WorkPage";
import { hrefOf, type Work } from "~/work/work";
import { Approval } from "./Approval";

type Props = { goal: Schema<"GoalState">; work: Work };

function Proven({ goal, work }: Props) {
  const criteria = goal.criteria ?? [];
  const judged = criteria.filter(judgementOf).length;
  const actions = (
    <>
      <ViewPull pull={goal.pullRequest} />
      {goal.commit && (
        <LinkButton icon={GitCompareArrows} href={hrefOf(work, "changes")}>
          Review the changes
        </LinkButton>
      )}
      <LinkButton icon={Download} download href={`${base}/goals/${goal.id}/proof`}>
        Download the proof
      </LinkButton>
    </>
  );
  return (
    <Notice
      tone="good"
      icon={ShieldCheck}
      title={judged ? "Completed, partly on judgement" : "Proven"}
      actions={actions}
    >
      <p className="-mt-1.5">
        {judged
          ? `Of ${count(criteria.length, "criterion", "criteria")}, ${count(judged, "rests", "rest")} on a judgement or a waiver.`
          : `AgentOS itself checked ${goal.commit ? `commit ${goal.commit.slice(0, 8)}` : "the result"}, in a fresh sandbox.`}{" "}
        It took {count(goal.attempts, "attempt")} and {money(goal.spendUsd)}.
      </p>
    </Notice>
  );
}

function Overview({ goal, work }: Props) {
  const bounds = {
    Context: goal.context,
    Constraints: goal.constraints?.join("; "),
    "Non-goals": goal.nonGoals?.join("; "),
  };
  return (
    <Body
      aside={
        <Sidebar
          work={work}
          facts={{ Status: <StatusBadge status={goal.status} />, Confidence: capital(goal.confidence ?? "") }}
        />
      }
    >
      {goal.status === "completed" ? <Proven goal={goal} work={work} /> : <Standing work={work} />}
      <Criteria work={work} />
      <Steps work={work} />
      <Assessment of={goal} />
      <Section title="Outcome">
        <Prose>{goal.objective}</Prose>
        <Facts facts={bounds} />
      </Section>
      {goal.summary && (
        <Section title="The agent's last words" note="Its own account, which is not evidence.">
          <Prose className="border-l-2 pl-3">{goal.summary}</Prose>
        </Section>
      )}
      <Thread work={work} />
    </Body>
  );
}

export default function GoalScreen() {
  const id = usePathParam("id");
  const query = useApi("get", "/goals/{id}", byId(id));
  const run = useRun(query.data?.runId);
  const goal = query.data;
  if (!goal || !run.data) return <Unloaded title="Goal" query={goal ? run : query} />;
  const work: Work = { kind: "goals", id, standing: goal, run: run.data };
  return (
    <WorkPage
      work={work}
      title={goal.title}
      status={goal.status}
      parent={{ label: "Goals", href: `/p/${goal.project}/goals` }}
    >
      {goal.status === "awaiting-approval" ? (
        <Approval goal={goal} run={run.data} />
      ) : (
        <Overview goal={goal} work={work} />
      )}
    </WorkPage>
  );
}
