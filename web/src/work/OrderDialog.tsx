import { api, byId } from "~/api/client";
import { useDraft } from "~/lib/useDraft";
import { FormDialog } from "~/ui/Dialog";
import { Select, TextArea } from "~/ui/Fields";
import type { Work } from "./work";

export const orders = {
  retry: {
    title: "Retry",
    note: "Tries again from the work so far, with your instructions.",
    asks: "What should be different?",
  },
  fork: {
    title: "Fork",
    note: "Rivals go on from the work so far, blind to each other. The best result wins.",
    asks: "What should they try?",
  },
  handoff: { title: "Hand off", note: "Offers the work to another agent of the crew.", asks: "What should it know?" },
  "revise-plan": { title: "Plan again", note: "Has what is left planned again.", asks: "What should be different?" },
  escalate: {
    title: "Escalate",
    note: "Holds the run until a question in the inbox is answered.",
    asks: "What is to be decided?",
  },
};

export type Order = keyof typeof orders;

export function OrderDialog({ work: { run, step }, order }: { work: Work; order: Order }) {
  const { title, note, asks } = orders[order];
  const { values, field } = useDraft({ text: "", task: step ?? "", agent: "", rivals: "2" });
  const steps = (run.tasks ?? []).filter((task) => task.parentId && task.role === "build" && !task.closed);
  const ofTask = order === "retry" || order === "fork" || order === "handoff";
  const body = {
    text: values.text,
    task: ofTask ? values.task : undefined,
    agent: values.agent,
    rivals: order === "fork" ? Number(values.rivals) : undefined,
  };
  return (
    <FormDialog
      {...{ title, note }}
      submit={title}
      done="Under way"
      action={() => api.POST(`/runs/{id}/${order}`, { ...byId(run.id), body })}
    >
      <TextArea label={asks} autoFocus required={order !== "fork" && order !== "handoff"} {...field("text")} />
      {ofTask && steps.length > 0 && (
        <Select
          label="Task"
          options={[["", "The whole run"], ...steps.map((task): [string, string] => [task.id, task.name])]}
          {...field("task")}
        />
      )}
      {order === "fork" && <Select label="Rivals" options={["2", "3"]} {...field("rivals")} />}
      {order === "handoff" && (
        <Select
          label="Agent"
          required
          options={[["", "Choose…"], ...Object.keys(run.crew ?? {})]}
          {...field("agent")}
        />
      )}
    </FormDialog>
  );
}
