import { FileUp } from "lucide-react";
import { FileTrigger } from "react-aria-components";
import { api, bodyOf, inProject, Problem, type Schema, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { AttachField, upload } from "~/board/Attach";
import { lines, words } from "~/lib/format";
import { useGo } from "~/lib/url";
import { useDraft } from "~/lib/useDraft";
import { useProject } from "~/shell/project";
import { Button } from "~/ui/Button";
import { openDialog } from "~/ui/Dialog";
import { Checkbox, Columns, Select, TextArea, TextField } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { Body, Disclosure, Page } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { CapFields, capsOf, limitsOf } from "~/work/Limits";
import { PullChoice } from "~/work/Pull";
import { DryRun } from "./DryRun";

const largestSpec = 4 << 20;

async function readSpec(file: File) {
  if (file.size > largestSpec)
    throw new Problem(`${file.name} is over the limit of 4 MiB`, "Choose a shorter text file.");
  return file.text();
}

function NewGoal({ project, repos }: { project: string; repos: string[] }) {
  const go = useGo();
  const budgets = useApi("get", "/settings/budgets").data;
  const { values, set, field } = useDraft({
    objective: "",
    repo: repos[0] ?? "",
    checks: "",
    caps: capsOf(),
    review: false,
    pr: false,
    files: [] as File[],
    title: "",
    ref: "",
    backend: "",
    model: "",
    routing: "",
    runner: "",
    command: "",
    hosts: "",
    protect: "",
  });
  const load = useAction(readSpec, { after: (objective) => set({ objective }) });
  const checks = lines(values.checks);
  const approve = checks.length > 0 && !values.review;
  const { objective, title, repo, ref, backend, model, runner, command } = values;
  const body: Schema<"GoalRequest"> = {
    objective,
    title,
    repo,
    ref,
    backend,
    model,
    runner,
    command,
    checks,
    approve,
    noRepo: !repo,
    pr: (!!repo && values.pr) || undefined,
    policy: values.routing ? { routing: values.routing } : undefined,
    allowHosts: lines(values.hosts),
    protect: lines(values.protect),
    ...limitsOf(values.caps),
  };
  const foresee = useAction(() => bodyOf(api.POST("/goals/dry-run", { body: { ...body, project } })), {
    after: (foreseen) => openDialog(<DryRun foreseen={foreseen} />),
  });
  const file = async () =>
    bodyOf(
      api.POST("/projects/{project}/goals", {
        ...inProject(project),
        body: { ...body, attachments: await upload(values.files) },
      }),
    );
  return (
    <Form
      sticky
      submit={approve ? "Start goal" : "Create for approval"}
      action={file}
      secondary={
        <Button isDisabled={!objective} isPending={foresee.isPending} onPress={() => foresee.mutate()}>
          Dry run
        </Button>
      }
      after={(goal) => go(`/goals/${goal.id}`)}
    >
      <div className="relative">
        <TextArea
          label="Outcome"
          rows={7}
          required
          autoFocus
          placeholder="What should be true when this is done? A sentence, or a whole spec in Markdown."
          {...field("objective")}
        />
        <FileTrigger
          acceptedFileTypes={[".md", ".txt", "text/*"]}
          onSelect={(files) => files?.[0] && load.mutate(files[0])}
        >
          <Button look="quiet" icon={FileUp} className="absolute -top-3.5 right-0 md:-top-2">
            Load a spec
          </Button>
        </FileTrigger>
      </div>
      <TextField
        label="Repository"
        hint="One of the project's, a path on the server, or a URL. Without one, the result is what the agent attaches."
        suggestions={repos}
        code
        {...field("repo")}
      />
      <TextArea
        label="Checks"
        hint="Shell commands that must pass, one to a line. Without any, a planner drafts the criteria for you to approve."
        placeholder="npm test"
        rows={2}
        code
        {...field("checks")}
      />
      <CapFields defaults={budgets?.default} {...field("caps")} />
      <Disclosure summary="More options">
        <Columns>
          <TextField label="Title" placeholder="The outcome's first line" {...field("title")} />
          <TextField label="Start from" placeholder="HEAD" code {...field("ref")} />
        </Columns>
        <Columns>
          <TextField
            label="Harness"
            placeholder="Automatic"
            suggestions={["claude-code", "codex", "grok", "opencode"]}
            {...field("backend")}
          />
          <TextField
            label="Model"
            placeholder="Automatic"
            suggestions={Object.keys(budgets?.prices ?? {})}
            {...field("model")}
          />
        </Columns>
        <Columns>
          <Select
            label="Routing"
            options={[
              ["", "Default"],
              ...["cheapest-capable", "strongest", "local-only", "privacy-first"].map((policy): [string, string] => [
                policy,
                words(policy),
              ]),
            ]}
            {...field("routing")}
          />
          <Select
            label="Runs on"
            options={[
              ["", "Any target"],
              ["local", "Your own machines"],
              ["cloud", "The cloud"],
            ]}
            {...field("runner")}
          />
        </Columns>
        <TextField label="Shell command as the agent" hint="Runs in place of a harness." code {...field("command")} />
        <Columns>
          <TextArea
            label="Allowed hosts"
            hint="Besides package registries. One to a line."
            rows={2}
            code
            {...field("hosts")}
          />
          <TextArea
            label="Protected paths"
            hint="Besides tests. One glob to a line."
            rows={2}
            code
            {...field("protect")}
          />
        </Columns>
        <AttachField {...field("files")} />
      </Disclosure>
      {repo && <PullChoice {...field("pr")} />}
      {checks.length > 0 && (
        <Checkbox label="Let me review criteria and authority before it starts" {...field("review")} />
      )}
    </Form>
  );
}

export default function NewGoalScreen() {
  const project = useProject();
  return (
    <Page title="New goal" parent={{ label: "Goals", href: `/p/${project}/goals` }}>
      <Body narrow>
        <Loaded query={useApi("get", "/projects/{project}", inProject(project))}>
          {({ repos }) => <NewGoal project={project} repos={repos ?? []} />}
        </Loaded>
      </Body>
    </Page>
  );
}
