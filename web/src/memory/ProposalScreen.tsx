import { FlaskConical } from "lucide-react";
import { useState } from "react";
import { api, byId, type Schema, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { capital, sentence } from "~/lib/format";
import { usePathParam } from "~/lib/url";
import { useDraft } from "~/lib/useDraft";
import { useBelongsTo } from "~/shell/project";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { Checkbox, Radios, Select, TextArea } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { Notice } from "~/ui/Notice";
import { Output } from "~/ui/Output";
import { Body, Facts, Page, Section } from "~/ui/Page";
import { Ago, Ticked } from "~/ui/Text";
import { Unloaded } from "~/work/WorkPage";
import { Author, Conflicts, factsOf, sensitivities } from "./Entries";
import { Standing } from "./Proposals";

type Props = { lesson: Schema<"LessonDetail"> };

function Revise({ lesson: { id, reason, memory, edit } }: Props) {
  const isText = !edit || typeof edit.value === "string";
  const { values, field } = useDraft({
    text: memory?.text ?? (isText ? String(edit?.value) : (JSON.stringify(edit?.value, null, 2) ?? "null")),
    sensitivity: (memory?.sensitivity ?? "") as string,
  });
  const revise = async () => {
    const body = memory
      ? { reason, memory: { ...memory, ...values } as Schema<"Knowledge"> }
      : edit && { reason, edit: { ...edit, value: isText ? values.text : (JSON.parse(values.text) ?? undefined) } };
    return api.PUT("/proposals/{id}", { ...byId(id), body: body ?? {} });
  };
  return (
    <FormDialog title="Revise the proposal" submit="Save as a new version" action={revise}>
      <TextArea label={isText ? "Text" : "Value, in JSON"} code={!isText} rows={6} autoFocus {...field("text")} />
      {memory && <Select label="Sensitivity" options={sensitivities} {...field("sensitivity")} />}
    </FormDialog>
  );
}

/** Decision is the next step. What it would widen or contradict must be settled before its button works. */
function Decision({ lesson }: Props) {
  const { id, version, effect } = lesson;
  const [agreed, setAgreed] = useState(false);
  const [rival, setRival] = useState("");
  const pending = lesson.status === "pending";
  const reject = useAction(() => api.POST("/proposals/{id}/reject", byId(id)), { done: "Rejected" });
  const body = {
    version,
    approve: agreed ? effect.seal : undefined,
    keepBoth: !!rival,
    replace: rival === "replace" ? effect.conflicts?.map((entry) => entry.id) : undefined,
  };
  return (
    <Form
      submit={pending ? "Accept" : "Revert"}
      done={pending ? "Accepted" : "Reverted"}
      danger={!pending}
      disabled={!!effect.obstacle || (!!effect.seal && !agreed) || (!!effect.conflicts?.length && !rival)}
      action={() => api.POST(pending ? "/proposals/{id}/accept" : "/proposals/{id}/revert", { ...byId(id), body })}
      secondary={
        pending && (
          <>
            <Button look="danger" isPending={reject.isPending} onPress={() => reject.mutate()}>
              Reject
            </Button>
            <Button onPress={() => openDialog(<Revise lesson={lesson} />)}>Revise…</Button>
          </>
        )
      }
    >
      {effect.obstacle && <Notice tone="warn" title={<Ticked>{sentence(effect.obstacle)}</Ticked>} />}
      {effect.seal && (
        <Notice tone="warn" title={`${pending ? "This" : "A revert"} may grant more, or check less`}>
          <ul className="wrap-anywhere list-disc space-y-1 pl-4">
            {effect.widens?.map((widening) => (
              <li key={widening}>{sentence(widening)}</li>
            ))}
          </ul>
          <Checkbox label="I approve exactly this" value={agreed} onChange={setAgreed} />
        </Notice>
      )}
      <Conflicts entries={effect.conflicts} />
      {!!effect.conflicts?.length && (
        <Radios
          label="If you accept it"
          value={rival}
          onChange={setRival}
          choices={[
            { value: "replace", label: "Retire what it contradicts" },
            { value: "keep", label: "Keep both" },
          ]}
        />
      )}
    </Form>
  );
}

function Trial({ lesson: { id, status, source, trial } }: Props) {
  const attempt = useAction(() => api.POST("/proposals/{id}/try", byId(id)));
  const possible = status === "pending" && !!source.runId;
  if (!trial && !possible) return null;
  const button = (
    <Button icon={FlaskConical} isPending={attempt.isPending} onPress={() => attempt.mutate()}>
      Try it
    </Button>
  );
  return (
    <Section
      title="On the recorded run"
      note="A trial calls no model, and changes nothing."
      actions={possible && button}
    >
      {trial && (
        <Notice tone={trial.outcome === "changes" ? "accent" : "plain"} title={trial.summary}>
          {trial.detail && <Output>{trial.detail}</Output>}
        </Notice>
      )}
    </Section>
  );
}

export default function ProposalScreen() {
  const query = useApi("get", "/proposals/{id}", byId(usePathParam("id")));
  const lesson = query.data;
  useBelongsTo(lesson?.project);
  if (!lesson) return <Unloaded title="Proposal" query={query} />;
  const { effect, memory, edit, status } = lesson;
  const diff = lesson.applied?.diff ?? effect.diff ?? memory?.text ?? JSON.stringify(edit, null, 2);
  const aside = (
    <>
      <Facts
        facts={{
          Status: <Standing lesson={lesson} />,
          Version: lesson.version,
          From: <Author source={lesson.source} />,
          ...(memory && factsOf(memory)),
        }}
      />
      <Section title="History">
        <ul className="space-y-1 text-soft">
          {lesson.history?.map((step) => (
            <li key={step.at}>
              {capital(step.action)} by {step.by}, <Ago at={step.at} />
            </li>
          ))}
        </ul>
      </Section>
    </>
  );
  return (
    <Page
      title={memory ? "An entry of memory" : `A change to ${edit?.path?.join(".")}`}
      parent={{ label: "Proposals", href: `/p/${lesson.project}/memory/proposals` }}
    >
      <Body aside={aside}>
        {lesson.source.outside && (
          <Notice tone="warn" title="Outside text started the run that this comes from, and may have steered it." />
        )}
        <Section title={memory ? "The entry" : "The change to agentos.yml"} note={lesson.reason}>
          <Output diff lines={400}>
            {diff.replace(/^--- .*\n\+\+\+ .*\n/, "")}
          </Output>
        </Section>
        <Trial lesson={lesson} />
        {(status === "pending" || status === "accepted") && (
          <Decision key={`${status} ${lesson.version} ${effect.seal}`} lesson={lesson} />
        )}
      </Body>
    </Page>
  );
}
