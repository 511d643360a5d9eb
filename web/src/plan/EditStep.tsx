import { api, byId, type Schema } from "~/api/client";
import { useDraft } from "~/lib/useDraft";
import { FormDialog } from "~/ui/Dialog";
import { Checkbox, MoneyField, TextArea, TextField } from "~/ui/Fields";

type Task = Schema<"TaskState">;

/** isEditableStep reports a task of a plan, or a template's step, that has not started. */
export const isEditableStep = (task: Task) => task.origin === "plan" && task.status === "todo" && !task.commits;

export function EditStep({ task }: { task: Task }) {
  const { values, field } = useDraft({
    name: task.name,
    description: task.description,
    agent: task.agent,
    approvalGate: !!task.approvalGate,
    budget: String(task.sliceUsd ?? ""),
  });
  const { budget, ...rest } = values;
  const body = { ...rest, budgetUsd: budget ? Number(budget) : undefined };
  return (
    <FormDialog title="Edit the task" submit="Save" action={() => api.PATCH("/tasks/{id}", { ...byId(task.id), body })}>
      <TextField label="Title" required {...field("name")} />
      <TextArea label="Description" {...field("description")} />
      {task.agent && task.goalId && <TextField label="Agent" required {...field("agent")} />}
      {task.agent && <MoneyField label="Its share of the budget, in dollars" {...field("budget")} />}
      {task.agent && task.chainId && <Checkbox label="Approval gate" {...field("approvalGate")} />}
    </FormDialog>
  );
}
