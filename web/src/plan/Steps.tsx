import type { Schema } from "~/api/client";
import { Link } from "~/ui/Link";
import { List, Row } from "~/ui/List";
import { Section } from "~/ui/Page";
import { StatusIcon } from "~/ui/Status";
import { Ticked } from "~/ui/Text";
import { hrefOf, type Work } from "~/work/work";

export const statusOf = ({ closed, status }: Pick<Schema<"Task">, "closed" | "status">) =>
  closed === "failed" || closed === "dropped" ? closed : status;

/** Steps is the progress of the tasks below a goal or a task. */
export function Steps({ work }: { work: Work }) {
  const steps = (work.run.tasks ?? []).filter(
    (task) => (work.step ? task.parentId === work.step : task.parentId) && task.closed !== "dropped",
  );
  if (steps.length === 0) return null;
  const done = steps.filter((step) => statusOf(step) === "done").length;
  const progress = (
    <Link className="text-soft hover:text-ink" href={hrefOf(work, "plan")}>
      {done} of {steps.length} done
    </Link>
  );
  return (
    <Section title="Progress" actions={progress}>
      <List>
        {steps.map((step) => (
          <Row
            key={step.id}
            href={`/tasks/${step.id}`}
            icon={<StatusIcon status={statusOf(step)} />}
            title={step.name}
            detail={step.cause && <Ticked>{step.cause}</Ticked>}
            meta={step.agent}
          />
        ))}
      </List>
    </Section>
  );
}
