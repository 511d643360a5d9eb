import {
  BookMarked,
  Bot,
  Dot,
  Flag,
  Inbox,
  type LucideIcon,
  MessageSquare,
  Play,
  Scale,
  ShieldX,
  Signpost,
  TriangleAlert,
  User,
  Wrench,
} from "lucide-react";
import { memo } from "react";
import { base, type Schema } from "~/api/client";
import { capital, clock, moment } from "~/lib/format";
import { Output } from "~/ui/Output";
import { lookOf } from "~/ui/Status";
import { Prose, Ticked } from "~/ui/Text";
import { cx, inkOf, type Tone } from "~/ui/tone";
import { nameOf } from "~/work/work";
import { dataOf, type Event } from "./events";
import { iconOfCall, ToolCall, ToolResult } from "./ToolUse";

const looks: Record<string, [LucideIcon, Tone?]> = {
  "agent.message": [Bot, "accent"],
  "attempt.started": [Play, "accent"],
  "attempt.ended": [Flag],
  "run.operator": [User],
  "tool.call": [Wrench],
  decision: [Signpost],
  memory: [BookMarked],
  evaluation: [Scale],
  thread: [MessageSquare, "accent"],
  inbox: [Inbox, "warn"],
  warning: [TriangleAlert, "warn"],
  refused: [ShieldX, "warn"],
};

/** Bookkeeping is in the log for audit, and is shown only on request. */
export function isBookkeeping(event: Event) {
  if (event.type === "check") return dataOf(event).status === "pending";
  return ["model.charge", "attempt.manifest", "attempt.cleanup", "attempt.phase"].includes(event.type);
}

export function EventIcon({ event }: { event: Event }) {
  if (event.type === "output" || event.type === "agent.toolResult") return null;
  let [Icon, tone = "plain"] = looks[event.type] ?? [Dot];
  const { status, before } = dataOf(event);
  if (event.type === "agent.toolCall") Icon = iconOfCall(event);
  if (status && ["check", "run.status"].includes(event.type)) ({ icon: Icon, tone } = lookOf(status));
  // A failure on the base is no bad news.
  return <Icon className={inkOf[before ? "plain" : tone]} />;
}

function Content({ event, tool }: { event: Event; tool?: string }) {
  if (event.pruned) return <p className="text-soft italic">Its text was removed by retention.</p>;
  if (event.type === "agent.toolCall") return <ToolCall event={event} />;
  if (event.type === "agent.toolResult") return <ToolResult event={event} tool={tool} />;
  if (event.type === "agent.message") return <Prose>{event.text}</Prose>;
  if (event.type === "output") {
    return (
      <Output bare lines={40}>
        {event.text}
      </Output>
    );
  }
  if (event.type === "attempt.started" && event.data)
    return <p className="font-semibold">{nameOf(event.data as Schema<"Attempt">)}</p>;
  return (
    <p className={cx("whitespace-pre-wrap", event.type !== "thread" && inkOf[looks[event.type]?.[1] ?? "plain"])}>
      <Ticked>{event.type === "thread" || event.type === "tool.call" ? event.text : capital(event.text)}</Ticked>
    </p>
  );
}

type Props = {
  event: Event;
  tool?: string;
  /** Names its attempt, where that differs from the row above. */
  from?: string;
};

export const EventRow = memo(function EventRow({ event, tool, from }: Props) {
  const continues = event.type === "output" || event.type === "agent.toolResult";
  return (
    <div
      className={cx(
        "mx-auto max-w-5xl px-4 md:px-6",
        event.type === "output" ? "py-0" : "py-1",
        event.type === "attempt.started" && "pt-4",
      )}
    >
      {from && event.type !== "attempt.started" && (
        <p className="pt-1.5 pb-1 pl-6.5 font-medium text-soft text-xs md:pl-23">{from}</p>
      )}
      <div className="flex gap-2.5">
        <time
          dateTime={event.at}
          title={`${moment(event.at)}, event ${event.seq}`}
          className="w-14 shrink-0 text-soft text-xs tabular-nums leading-5 max-md:hidden"
        >
          {!continues && clock(event.at)}
        </time>
        <span className="w-4 shrink-0 pt-0.5">
          <EventIcon event={event} />
        </span>
        <div className="min-w-0 flex-1">
          <Content event={event} tool={tool} />
          {event.overflow && (
            <a className="link text-xs" download href={`${base}/artifacts/${event.overflow}/content`}>
              This is cut short. Download all of it
            </a>
          )}
        </div>
      </div>
    </div>
  );
});
