import { CalendarClock, Stamp, Webhook } from "lucide-react";
import type { Schema } from "~/api/client";
import { cronInWords } from "~/lib/cron";
import { Badge } from "~/ui/Badge";
import { Ago } from "~/ui/Text";

type Task = Schema<"Task">;

export const isMine = ({ agent }: Pick<Task, "agent">) => !agent || agent === "human";

export function Marks({
  task,
}: {
  task: Pick<Task, "approvalGate" | "unverified" | "schedule" | "source" | "chainIndex">;
}) {
  const { schedule, source } = task;
  return (
    <>
      {task.chainIndex && <Badge>Step {task.chainIndex}</Badge>}
      {task.approvalGate && <Badge icon={Stamp}>Gated</Badge>}
      {task.unverified && <Badge>Unverified</Badge>}
      {schedule && (
        <Badge icon={CalendarClock}>
          {schedule.runAt ? <Ago at={schedule.runAt} /> : cronInWords(schedule.cron ?? "")}
        </Badge>
      )}
      {source && source.kind !== "task" && (
        <Badge icon={source.kind === "trigger" ? Webhook : CalendarClock}>{source.name}</Badge>
      )}
    </>
  );
}
