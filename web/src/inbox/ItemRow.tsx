import {
  CalendarClock,
  CircleHelp,
  Hand,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  ShieldQuestion,
  Stamp,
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
  gate: [Stamp, "Work to approve"],
  deadline: [CalendarClock, "Deadline"],
};

export function kindOf(item: Item) {
  const [icon, label] = kinds[item.kind] ?? [CircleHelp, words(item.kind)];
  return { icon, label };
}

export function ItemRow({
  item,
  href = `/inbox/${item.id}`,
  current,
}: {
  item: Item;
  href?: string;
  current?: boolean;
}) {
  const { icon: Icon, label } = kindOf(item);
  const urgent = item.status === "open" && ["high", "critical"].includes(item.severity);
  return (
    <Row
      href={href}
      current={current}
      icon={<Icon />}
      title={<Ticked>{item.question}</Ticked>}
      detail={
        <>
          <span className="line-clamp-1">{item.title}</span>
          <span className="mt-1 flex items-center gap-2 text-xs">
            {urgent && <LevelBadge level={item.severity} />}
            {label} · <Ago at={item.settledAt ?? item.createdAt} />
          </span>
        </>
      }
    />
  );
}
