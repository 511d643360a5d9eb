import { Bot, Cog, History, Signpost } from "lucide-react";
import type { ReactNode } from "react";
import type { Schema } from "~/api/client";
import { clock, dotted, moment, money, sentence, span, words } from "~/lib/format";
import { Link } from "~/ui/Link";
import { Output } from "~/ui/Output";
import { Body, Disclosure } from "~/ui/Page";
import { Empty } from "~/ui/States";
import { StatusIcon } from "~/ui/Status";
import { Prose, Ticked } from "~/ui/Text";
import { Why } from "./Standing";
import { hrefOf, nameOf, routeIn, type Work } from "./work";

function Step({ at, icon, children }: { at: string; icon: ReactNode; children: ReactNode }) {
  return (
    <li className="relative flex gap-3 pb-4 before:absolute before:top-6 before:bottom-1 before:left-[7.5px] before:w-px before:bg-line last:before:hidden">
      <span className="pt-0.5 text-soft">{icon}</span>
      <div className="min-w-0 flex-1 space-y-1.5">{children}</div>
      <time dateTime={at} title={moment(at)} className="pt-0.5 text-soft text-xs tabular-nums max-md:hidden">
        {clock(at)}
      </time>
    </li>
  );
}

function Decision({ decision }: { decision: Schema<"Decision"> }) {
  return (
    <Step at={decision.at} icon={<Signpost />}>
      <p className="text-soft">
        <span className="font-medium text-ink">{words(decision.action)}</span>
        {decision.by && `, by ${decision.by}`}. <Ticked>{sentence(decision.reason)}</Ticked>
      </p>
    </Step>
  );
}

function Attempt({ attempt, work }: { attempt: Schema<"Attempt">; work: Work }) {
  const { end, startedAt, endedAt } = attempt;
  const evaluation = work.run.evaluations?.findLast(({ attemptId }) => attemptId === attempt.id);
  const cutShort = ["halted", "waiting", "interrupted", "expired"].includes(end?.reason ?? "");
  const verdict = attempt.kind === "check" && evaluation ? evaluation.status : "ended";
  // An attempt that ran to its end has proven nothing, so only a check gets a tick.
  const Icon = attempt.kind === "agent" ? Bot : Cog;
  const status = !end ? attempt.status : end.reason === "finished" ? verdict : cutShort ? "paused" : "failed";
  const facts = [
    attempt.agent,
    attempt.kind === "agent" && routeIn(attempt.route),
    startedAt && endedAt && span(Date.parse(endedAt) - Date.parse(startedAt)),
    attempt.costUsd && money(attempt.costUsd),
  ];
  return (
    <Step at={attempt.createdAt} icon={status === "ended" ? <Icon /> : <StatusIcon status={status} />}>
      <p>
        <Link className="mr-2 font-medium hover:underline" href={`${hrefOf(work, "log")}?attempt=${attempt.id}`}>
          {nameOf(attempt)}
        </Link>
        <span className="text-soft text-xs">{dotted(facts)}</span>
      </p>
      {attempt.wait && !end && <Why cause={attempt.wait.cause} />}
      {(attempt.routing?.candidates?.length ?? 0) > 1 && (
        <p className="text-soft">{sentence(attempt.routing?.reason ?? "")}</p>
      )}
      {end?.reason !== "finished" && <Why {...end} />}
      {attempt.summary && <Prose className="border-l-2 pl-3 text-soft">{attempt.summary}</Prose>}
      {attempt.kind === "check" && evaluation?.failure && <Output lines={8}>{evaluation.failure}</Output>}
      {attempt.feedback && (
        <Disclosure summary="What it was told">
          <Output>{attempt.feedback}</Output>
        </Disclosure>
      )}
    </Step>
  );
}

export default function TimelineView({ work }: { work: Work }) {
  const { attempts, decisions } = work.run;
  const dispatching = (decisions ?? []).map((d) => ({ at: d.at, step: <Decision key={d.id} decision={d} /> }));
  const dispatched = (attempts ?? []).map((a) => ({
    at: a.createdAt,
    step: <Attempt key={a.id} attempt={a} work={work} />,
  }));
  // The sort is stable, so a decision stays before the attempt that it made at the same instant.
  const steps = [...dispatching, ...dispatched].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  if (steps.length === 0) return <Empty icon={History} title="Nothing has happened yet" />;
  return (
    <Body narrow>
      <ol>{steps.map(({ step }) => step)}</ol>
    </Body>
  );
}
