import { useState } from "react";
import { api, inProject, useApi } from "~/api/client";
import { useShape } from "~/config/schema";
import { useProjectHints, useSection } from "~/config/useSection";
import { HintsContext, ValueField } from "~/config/ValueField";
import { useProject } from "~/shell/project";
import { Form } from "~/ui/Form";
import { Notice } from "~/ui/Notice";
import { Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { Ticked } from "~/ui/Text";
import { ServerForm } from "./ServerForm";

/** ProjectForm edits one key of agentos.yml that has no named entries. */
export function ProjectForm({ section, label }: { section: string; label: string }) {
  const path = { project: useProject(), section };
  const [kept, shape, hints] = [useSection(section), useShape(section), useProjectHints()];
  const [edit, setEdit] = useState<{ value: unknown }>();
  const save = () =>
    edit?.value === undefined
      ? api.DELETE("/projects/{project}/config/{section}", { params: { path } })
      : api.PUT("/projects/{project}/config/{section}", { params: { path }, body: { value: edit.value } });
  return (
    <Loaded query={shape.data ? kept : { ...shape, data: undefined }}>
      {({ value }) => (
        <Form submit="Save" quietUntil={!!edit} action={save} done="Saved" after={() => setEdit(undefined)}>
          <HintsContext value={hints}>
            {shape.data && (
              <ValueField
                bare
                shape={shape.data}
                path={[section]}
                label={label}
                value={edit ? edit.value : value}
                onChange={(value) => setEdit({ value })}
              />
            )}
          </HintsContext>
        </Form>
      )}
    </Loaded>
  );
}

export function General() {
  const project = useApi("get", "/projects/{project}", inProject(useProject())).data;
  return (
    <>
      {project?.notes?.map((note) => (
        <Notice key={note} tone="warn" title={<Ticked>{note}</Ticked>} />
      ))}
      <Section title="Project" note="These forms edit the project's agentos.yml, and keep its comments.">
        <div className="space-y-4 pt-1">
          <ProjectForm section="name" label="Name" />
          <ProjectForm section="foundationalPrompt" label="Shared prompt" />
        </div>
      </Section>
    </>
  );
}

export function Policy() {
  return (
    <>
      <Section
        title="This project's policy"
        note="Narrows what any of its agents can be granted. A change also applies to agents at work."
      >
        <ProjectForm section="policy" label="Policy" />
      </Section>
      <Section title="The server's policy" note="Stands above every project's.">
        <ServerForm within="policy" />
      </Section>
    </>
  );
}
