import { Stamp } from "lucide-react";
import { api, inProject, named, type Schema, useApi } from "~/api/client";
import { ChecksField } from "~/goals/ChecksField";
import { lines, numberOf, words } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useDraft } from "~/lib/useDraft";
import { Dialog } from "~/ui/Dialog";
import { Checkbox, Columns, MoneyField, Select, TextArea, TextField } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { Disclosure } from "~/ui/Page";
import { PullChoice } from "~/work/Pull";
import { AttachField, upload } from "./Attach";
import { ScheduleFields, scheduleOf, whenOf } from "./Schedule";

type Props = { project: string; onClose: () => void };

export function Assignee({
  project,
  value,
  onChange,
}: {
  project: string;
  value: string;
  onChange: (agent: string) => void;
}) {
  const agents = useApi("get", "/projects/{project}", inProject(project)).data?.agents ?? [];
  return <Select label="Assignee" options={[["", "You"], ...agents]} value={value} onChange={onChange} />;
}

function Lone({ project, onClose }: Props) {
  const [agent] = useQueryParam("agent");
  const { values, field } = useDraft({
    name: "",
    description: "",
    agent,
    approvalGate: false,
    pr: false,
    when: whenOf(),
    checks: "",
    budget: "",
    files: [] as File[],
  });
  const create = async () => {
    const { name, description, agent, approvalGate, when, checks, budget } = values;
    const forAgent = agent && {
      agent,
      approvalGate,
      pr: values.pr || undefined,
      schedule: scheduleOf(when),
      draft: when.when === "draft",
      checks: lines(checks),
      budgetUsd: numberOf(budget),
    };
    return api.POST("/projects/{project}/tasks", {
      ...inProject(project),
      body: { name, description, attachments: await upload(values.files), ...forAgent },
    });
  };
  return (
    <Form submit="Create task" action={create} after={onClose}>
      <TextField label="Title" required autoFocus {...field("name")} />
      <TextArea label="Description" {...field("description")} />
      <Assignee project={project} {...field("agent")} />
      {values.agent && (
        <>
          <ScheduleFields {...field("when")} />
          <Checkbox
            label="Approval gate"
            hint="The agent can take it to review, and only you to done."
            {...field("approvalGate")}
          />
          <Disclosure summary="Checks and budget">
            <PullChoice {...field("pr")} />
            <ChecksField {...field("checks")} />
            <MoneyField label="Spend cap ($)" placeholder="The agent's own" {...field("budget")} />
          </Disclosure>
        </>
      )}
      <AttachField {...field("files")} />
    </Form>
  );
}

function Chain({ project, onClose, template }: Props & { template: Schema<"Template"> }) {
  const repos = useApi("get", "/projects/{project}", inProject(project)).data?.repos ?? [];
  const { values, set, field } = useDraft({
    variables: {} as Record<string, string>,
    repo: "",
    pr: false,
    description: "",
    checks: "",
    budget: "",
    files: [] as File[],
  });
  const { variables, repo, description } = values;
  const start = async () =>
    api.POST("/projects/{project}/templates/{name}/instantiate", {
      ...named(project, template.id),
      body: {
        variables,
        repo,
        description,
        pr: values.pr || undefined,
        checks: values.checks.trim() ? lines(values.checks) : undefined,
        budgetUsd: numberOf(values.budget),
        attachments: await upload(values.files),
      },
    });
  return (
    <Form submit="Start the chain" action={start} after={onClose}>
      <ol className="list-decimal space-y-0.5 rounded-lg border bg-sunken py-2.5 pr-3 pl-8 marker:text-soft">
        {template.steps?.map((step) => (
          <li key={step.name + step.agent}>
            {step.name} <span className="ml-1 text-soft text-xs">{step.agent}</span>
            {step.approvalGate && <Stamp role="img" aria-label="Gated" className="ml-1.5 inline size-3.5 text-warn" />}
          </li>
        ))}
      </ol>
      {template.variables?.map((name) => (
        <TextField
          key={name}
          label={words(name)}
          required
          value={variables[name] ?? ""}
          onChange={(text) => set({ variables: { ...variables, [name]: text } })}
        />
      ))}
      <TextArea label="Description" hint="Every step's agent is told this." rows={2} {...field("description")} />
      <PullChoice {...field("pr")} />
      {template.wantsRepo && <ChecksField {...field("checks")} />}
      <Columns>
        {template.wantsRepo && (
          <TextField
            label="Repository"
            code
            suggestions={repos}
            placeholder={template.repo ?? (repos.length === 1 ? repos[0] : "")}
            {...field("repo")}
          />
        )}
        <MoneyField label="Spend cap ($)" placeholder={String(template.budgetUsd)} {...field("budget")} />
      </Columns>
      <AttachField {...field("files")} />
    </Form>
  );
}

export function NewTask(props: Props) {
  const templates = useApi("get", "/projects/{project}/templates", inProject(props.project)).data?.items ?? [];
  const [chosen, choose] = useQueryParam("template");
  const template = templates.find(({ id }) => id === chosen);
  return (
    <Dialog title="New task" dismissable={false} onClose={props.onClose}>
      <Select
        label="Template"
        hint={template?.description}
        options={[["", "None: a single card"], ...templates.map(({ id, name }): [string, string] => [id, name ?? id])]}
        value={chosen}
        onChange={choose}
      />
      {template ? <Chain key={template.id} {...props} template={template} /> : <Lone {...props} />}
    </Dialog>
  );
}
