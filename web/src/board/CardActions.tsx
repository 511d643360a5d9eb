import { Check, Paperclip, Pencil, Play, Undo2 } from "lucide-react";
import { useState } from "react";
import { FileTrigger } from "react-aria-components";
import { api, byId, type Schema } from "~/api/client";
import { useAction } from "~/api/useAction";
import { useDraft } from "~/lib/useDraft";
import { EditStep, isEditableStep } from "~/plan/EditStep";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { Checkbox, TextArea, TextField } from "~/ui/Fields";
import { upload } from "./Attach";
import { isMine } from "./Marks";
import { Assignee } from "./NewTask";
import { ScheduleFields, scheduleOf, whenOf } from "./Schedule";

type Props = { task: Schema<"TaskState"> };

function EditCard({ task }: Props) {
  const { values, field } = useDraft({
    name: task.name,
    description: task.description,
    agent: isMine(task) ? "" : task.agent,
    approvalGate: !!task.approvalGate,
    when: whenOf(task.schedule, "draft"),
  });
  const { when, ...card } = values;
  const schedule = card.agent ? scheduleOf(when) : undefined;
  const body = {
    ...card,
    schedule: schedule?.cron
      ? { missed: task.schedule?.missed, overlap: task.schedule?.overlap, ...schedule }
      : (schedule ?? {}),
  };
  return (
    <FormDialog title="Edit the task" submit="Save" action={() => api.PATCH("/tasks/{id}", { ...byId(task.id), body })}>
      <TextField label="Title" required {...field("name")} />
      <TextArea label="Description" {...field("description")} />
      <Assignee project={task.project} {...field("agent")} />
      {values.agent && (
        <>
          <ScheduleFields later {...field("when")} />
          <Checkbox label="Approval gate" {...field("approvalGate")} />
        </>
      )}
    </FormDialog>
  );
}

function SendBack({ task }: Props) {
  const [text, setText] = useState("");
  return (
    <FormDialog
      title="Send it back"
      note="The agent goes on from its work so far."
      submit="Send back"
      action={() => api.POST("/tasks/{id}/send-back", { ...byId(task.id), body: { text } })}
    >
      <TextArea label="Comments" required autoFocus value={text} onChange={setText} />
    </FormDialog>
  );
}

/** CardActions are the moves of a card that its inbox item, if it has one, does not offer. */
export function CardActions({ task, asked }: Props & { asked: boolean }) {
  const request = { ...byId(task.id), body: {} };
  const run = useAction(() => api.POST("/tasks/{id}/run", request));
  const finish = useAction(() => api.POST("/tasks/{id}/done", request));
  const attach = useAction(
    async (files: File[]) =>
      api.POST("/tasks/{id}/attachments", { ...byId(task.id), body: { attachments: await upload(files) } }),
    { done: "Attached" },
  );
  const editStep = isEditableStep(task) && (
    <Button icon={Pencil} onPress={() => openDialog(<EditStep task={task} />)}>
      Edit
    </Button>
  );
  if (task.status === "done" || task.run.status === "cancelled") return null;
  if (task.goalId) return editStep && <div>{editStep}</div>;
  const mine = isMine(task) && !task.items?.length;
  const reviewed = task.status === "review" && !asked;
  const unstarted = task.status === "todo" && !task.chainId;
  return (
    <div className="flex flex-wrap gap-2">
      {unstarted && !mine && (
        <Button look="primary" icon={Play} isPending={run.isPending} onPress={() => run.mutate()}>
          Run now
        </Button>
      )}
      {((mine && !asked) || reviewed) && (
        <Button icon={Check} isPending={finish.isPending} onPress={() => finish.mutate()}>
          Mark done
        </Button>
      )}
      {reviewed && !mine && (
        <Button icon={Undo2} onPress={() => openDialog(<SendBack task={task} />)}>
          Send back
        </Button>
      )}
      {unstarted && (
        <Button icon={Pencil} onPress={() => openDialog(<EditCard task={task} />)}>
          Edit
        </Button>
      )}
      {editStep}
      <FileTrigger allowsMultiple onSelect={(files) => attach.mutate([...(files ?? [])])}>
        <Button icon={Paperclip} isPending={attach.isPending}>
          Attach files
        </Button>
      </FileTrigger>
    </div>
  );
}
