import {
  CalendarClock,
  CircleHelp,
  Hand,
  KeyRound,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  ShieldQuestion,
  Stamp,
  TriangleAlert,
  Workflow,
} from "lucide-react";
import { words } from "~/lib/format";
import { Row } from "~/ui/List";
import { LevelBadge } from "~/ui/Status";
import { Ago, Ticked } from "~/ui/Text";
import type { Item } from "./useInbox";

const kinds: Record<string, [LucideIcon, string]> = {
  question: [MessageCircleQuestion, "Question"],
  result: [ListChecks, "Result to judge"],
  approval: [ShieldQuestion, "Call to approve"],
  outcome: [CircleHelp, "Unknown outcome"],
  plan: [Workflow, "Plan to approve"],
  chore: [Hand, "Task for you"],
  push: [ShieldQuestion, "Push to approve"],
  run: [Hand, "Work on hold"],
  gate: [Stamp, "Work to approve"],
  start: [Stamp, "Goal to approve"],
  source: [CalendarClock, "Failing routine"],
  account: [KeyRound, "Provider account"],
  deadline: [CalendarClock, "Deadline"],
  notice: [TriangleAlert, "Notice"],
};

export function kindOf(item: Item) {
  const [icon, label] = kinds[item.kind] ?? [CircleHelp, words(item.kind)];
  return { icon, label };
}

type Props = {
  item: Item;
  href?: string;
  current?: boolean;
  /** For a narrow column. */
  stacked?: boolean;
};

export function ItemRow({ item, href = `/inbox/${item.id}`, current, stacked }: Props) {
  const { icon: Icon, label } = kindOf(item);
  const urgent = item.status === "open" && ["high", "critical"].includes(item.severity);
  const facts = (
    <>
      {urgent && <LevelBadge level={item.severity} />}
      <span>{label}</span>
      <Ago at={item.settledAt ?? item.createdAt} />
    </>
  );
  return (
    <Row
      {...{ href, current, stacked }}
      icon={<Icon />}
      title={<Ticked>{item.question}</Ticked>}
      detail={item.title}
      meta={facts}
    />
  );
}
