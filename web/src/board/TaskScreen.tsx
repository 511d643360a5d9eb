import { CircleHelp, Dot, Flag, type LucideIcon, MessageSquare, Play, Plus, Reply } from "lucide-react";
import { byId, type Schema, useApi } from "~/api/client";
import { useInbox } from "~/inbox/useInbox";
import { money, sentence } from "~/lib/format";
import { usePathParam } from "~/lib/url";
import { Steps } from "~/plan/Steps";
import { RoutineDetails } from "~/routines/RoutineDetails";
import { List, Row } from "~/ui/List";
import { Notice } from "~/ui/Notice";
import { Body, Section } from "~/ui/Page";
import { StatusBadge } from "~/ui/Status";
import { Ago, Prose, Ticked } from "~/ui/Text";
import { Artifacts } from "~/work/Artifacts";
import { Criteria } from "~/work/Criteria";
import { subjectOf } from "~/work/links";
import { Sidebar } from "~/work/Sidebar";
import { Standing } from "~/work/Standing";
import { MessageForm } from "~/work/Thread";
import { Unloaded, useRun, WorkPage } from "~/work/WorkPage";
import type { Work } from "~/work/work";
import { CardActions } from "./CardActions";
import { Marks } from "./Marks";

const icons: Record<string, LucideIcon> = {
  created: Plus,
  started: Play,
  ended: Flag,
  message: MessageSquare,
  question: CircleHelp,
  answer: Reply,
};

function Activity({ work }: { work: Work }) {
  const happenings =
    useApi("get", "/tasks/{id}/activity", byId(work.id), { meta: { run: work.run.id } }).data?.items ?? [];
  return (
    <Section title="Activity">
      <List>
        {happenings.map(({ at, kind, by, text }) => {
          const Icon = icons[kind] ?? Dot;
          const [first = ""] = text.split("\n", 1);
          const rest = text.slice(first.length).trim();
          const said = (
            <>
              {by && <span className="mr-1.5 font-medium">{by}</span>}
              <Ticked>{first}</Ticked>
            </>
          );
          return (
            <Row
              key={at + kind + text}
              wrap
              icon={<Icon />}
              title={said}
              detail={
                rest && (
                  <p className="whitespace-pre-wrap">
                    <Ticked>{rest}</Ticked>
                  </p>
                )
              }
              meta={<Ago at={at} />}
            />
          );
        })}
      </List>
      <MessageForm work={work} />
    </Section>
  );
}

function Overview({ task, work }: { task: Schema<"TaskState">; work: Work }) {
  const asked = !!useInbox("open").data?.some((item) => item.taskId === task.id);
  const status = (
    <span className="flex flex-wrap gap-1.5">
      <StatusBadge status={task.status} />
      <Marks task={task} />
    </span>
  );
  return (
    <Body
      aside={
        <Sidebar
          work={work}
          facts={{ Status: status, Template: task.templateId, "Its own spend": work.step && money(task.spendUsd) }}
        />
      }
    >
      <Standing work={work} />
      {task.cause && !asked && !work.run.ending && (
        <Notice tone="warn" title={<Ticked>{sentence(task.cause)}</Ticked>} />
      )}
      <CardActions task={task} asked={asked} />
      {task.description && (
        <Section title="Description">
          <Prose>{task.description}</Prose>
        </Section>
      )}
      {task.routine && <RoutineDetails project={task.project} kind="recurring" name={task.id} />}
      {!work.step && <Criteria work={work} />}
      <Steps work={work} />
      {!!task.attachments?.length && (
        <Section title="Attachments">
          <Artifacts artifacts={task.attachments} />
        </Section>
      )}
      <Activity work={work} />
    </Body>
  );
}

export default function TaskScreen() {
  const id = usePathParam("id");
  const query = useApi("get", "/tasks/{id}", byId(id));
  const run = useRun(query.data?.runId);
  const task = query.data;
  if (!task || !run.data) return <Unloaded title="Task" query={task ? run : query} />;
  const work: Work = { kind: "tasks", id, standing: task.run, run: run.data, step: task.parentId && id };
  const above = subjectOf({ goalId: task.goalId, taskId: run.data.tasks?.[0]?.id });
  const parent =
    task.parentId || task.goalId
      ? { label: run.data.title, href: above }
      : { label: "Board", href: `/p/${task.project}/board` };
  return (
    <WorkPage work={work} title={task.name} status={task.status} parent={parent}>
      <Overview task={task} work={work} />
    </WorkPage>
  );
}
