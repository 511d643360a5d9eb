import { ShieldCheck } from "lucide-react";
import type { Schema } from "~/api/client";
import { money, sentence } from "~/lib/format";
import { Badge } from "~/ui/Badge";
import { Row } from "~/ui/List";
import { lookOf, StatusIcon } from "~/ui/Status";
import { Ago, Ticked } from "~/ui/Text";
import { isMet, judgementOf } from "~/work/Criteria";
import { PullBadge } from "~/work/Pull";

type Goal = Schema<"ListedGoal">;

function Verdict({ goal }: { goal: Goal }) {
  const { tone, label } = lookOf(goal.status);
  if (goal.status !== "completed") return <Badge tone={tone}>{label}</Badge>;
  if (goal.criteria?.some(judgementOf)) return <Badge>With judgement</Badge>;
  return (
    <Badge tone="good" icon={ShieldCheck}>
      Proven
    </Badge>
  );
}

export function GoalRow({ goal }: { goal: Goal }) {
  const criteria = goal.criteria ?? [];
  return (
    <Row
      href={`/goals/${goal.id}`}
      icon={<StatusIcon status={goal.status} />}
      title={goal.title}
      detail={goal.status === "stopped" && goal.ending && <Ticked>{sentence(goal.ending.cause)}</Ticked>}
      meta={
        <>
          <PullBadge pull={goal.pullRequest} />
          <Verdict goal={goal} />
          <span className="text-right md:w-14">
            {criteria.length > 0 && `${criteria.filter(isMet).length}/${criteria.length} met`}
          </span>
          <span className="text-right md:w-13">{money(goal.spendUsd)}</span>
          <Ago at={goal.updatedAt} className="text-right md:w-14" />
        </>
      }
    />
  );
}
