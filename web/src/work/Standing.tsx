import { Play, RotateCcw } from "lucide-react";
import { Question } from "~/inbox/Question";
import { byUrgency, useInbox } from "~/inbox/useInbox";
import { moment, sentence } from "~/lib/format";
import { Button, LinkButton } from "~/ui/Button";
import { openDialog } from "~/ui/Dialog";
import { Notice } from "~/ui/Notice";
import { Output } from "~/ui/Output";
import { lookOf } from "~/ui/Status";
import { NextStep, Ticked } from "~/ui/Text";
import { Limits } from "./Limits";
import { OrderDialog } from "./OrderDialog";
import { hrefOf, nameOf, type Work } from "./work";

const rails: Record<string, string> = {
  spend: "Stopped at its spend cap",
  time: "Stopped at its time limit",
  stuck: "Stopped, because it got no further",
  policy: "Stopped by policy",
};

/** Why shows a failure in the order that it is needed: cause, output, remedy. */
export function Why({ cause, output, remedy }: { cause?: string; output?: string; remedy?: string }) {
  return (
    <>
      {cause && (
        <p className="whitespace-pre-wrap">
          <Ticked>{sentence(cause)}</Ticked>
        </p>
      )}
      {output && <Output lines={10}>{output}</Output>}
      {remedy && (
        <p className="whitespace-pre-wrap text-soft">
          <NextStep>{remedy}</NextStep>
        </p>
      )}
    </>
  );
}

function Ended({ work }: { work: Work }) {
  const { status, ending } = work.run;
  const capped = ending?.stopReason === "spend" || ending?.stopReason === "time";
  const { icon, tone, label } = lookOf(status);
  const actions = status === "stopped" && (
    <>
      <Button look={capped ? "primary" : "normal"} icon={Play} onPress={() => openDialog(<Limits work={work} />)}>
        {capped ? "Raise the limit and resume" : "Resume"}
      </Button>
      {!capped && (
        <Button look="primary" icon={RotateCcw} onPress={() => openDialog(<OrderDialog work={work} order="retry" />)}>
          Retry with instructions
        </Button>
      )}
    </>
  );
  return (
    <Notice {...{ icon, tone, actions }} title={rails[ending?.stopReason ?? ""] ?? label}>
      <Why {...ending} />
    </Notice>
  );
}

function Going({ work }: { work: Work }) {
  const live = (work.run.attempts ?? []).filter((attempt) => attempt.status !== "ended");
  if (live.length === 0) return null;
  const wait = live.find((attempt) => attempt.wait)?.wait;
  const title =
    work.run.status === "draft"
      ? "A planner is drafting the criteria"
      : live.some((a) => a.status === "running")
        ? "Working"
        : "Waiting to start";
  return (
    <Notice
      tone="accent"
      icon={lookOf("active").icon}
      title={title}
      actions={<LinkButton href={hrefOf(work, "log")}>Watch the log</LinkButton>}
    >
      <p className="-mt-1.5">{live.map(nameOf).join(" · ")}</p>
      <Why cause={wait && wait.cause + (wait.until ? `. It is looked at again by ${moment(wait.until)}` : "")} />
    </Notice>
  );
}

/** Standing comes first on an overview: what is asked of the operator, why the work has stopped, or what it is doing. */
export function Standing({ work }: { work: Work }) {
  const open = useInbox("open").data ?? [];
  const asked = byUrgency(
    open.filter((item) => item.runId === work.run.id && (!work.step || item.taskId === work.step)),
  );
  if (["stopped", "paused", "cancelled"].includes(work.run.status)) return <Ended work={work} />;
  if (asked.length === 0) return <Going work={work} />;
  return asked.map((item) => (
    <div key={item.id} className="rounded-xl border border-warn/40 bg-raised p-4 md:p-5">
      <Question item={item} />
    </div>
  ));
}
