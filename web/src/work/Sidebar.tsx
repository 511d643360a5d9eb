import type { ReactNode } from "react";
import { SpendChart } from "~/costs/Charts";
import { compact, millisOf, money, span } from "~/lib/format";
import { Copyable } from "~/ui/Button";
import { Link } from "~/ui/Link";
import { Meter } from "~/ui/Meter";
import { Facts, Section } from "~/ui/Page";
import { LevelBadge } from "~/ui/Status";
import { Ago } from "~/ui/Text";
import { HoldsOn } from "./Holds";
import { PullSection } from "./Pull";
import { isOver, type Work } from "./work";

/** Sidebar is the column of cost and facts beside an overview. */
export function Sidebar({ work, facts }: { work: Work; facts?: Record<string, ReactNode> }) {
  const { run, standing } = work;
  const branches = (standing.changes ?? []).filter((change) => change.branch);
  const agent = run.tasks?.find((task) => task.id === work.id)?.agent ?? standing.agent;
  return (
    <>
      <Section title="Cost">
        <Meter label="Spend" used={run.spendUsd} limit={run.budget.costUsd} format={money} />
        {run.spendUsd > 0 && <SpendChart run={run.id} />}
        <Meter label="Time" used={millisOf(standing.elapsed)} limit={millisOf(run.budget.time)} format={span} />
        {!!run.budget.tokens && (
          <Meter label="Tokens" used={standing.tokens} limit={run.budget.tokens} format={compact} />
        )}
      </Section>
      <HoldsOn run={run.id} />
      <PullSection work={work} />
      {branches.length > 0 && (
        <Section title="Branch">
          {branches.map(({ repo, branch }) => (
            <Copyable key={repo} text={branch} label={`the branch of ${repo}`} />
          ))}
        </Section>
      )}
      <Section title="Details">
        <Facts
          facts={{
            ...facts,
            Agent: agent && agent !== "human" && (
              <Link className="link" href={`/p/${run.project}/agents/${agent}`}>
                {agent}
              </Link>
            ),
            Model: (run.attempts?.findLast(({ role, route }) => role === "build" && route?.model)?.route ?? run.route)
              .model,
            Repository: run.workspace.checkouts?.map(({ repo }) => repo.name).join(", "),
            Risk: work.kind === "goals" && <LevelBadge level={run.risk.class} />,
            Attempts: standing.attempts,
            Forecast: !!run.forecastUsd && !isOver(work) && money(run.forecastUsd),
            Reserved: run.heldUsd > 0 && money(run.heldUsd),
            Deadline: run.deadline && <Ago at={run.deadline} />,
            Filed: <Ago at={run.createdAt} />,
            ID: <code className="text-xs">{work.id}</code>,
          }}
        />
      </Section>
    </>
  );
}
