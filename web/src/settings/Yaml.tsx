import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, base, bodyOf, fetchText, inProject, rawBody, type Schema } from "~/api/client";
import { useAction } from "~/api/useAction";
import { capital } from "~/lib/format";
import { useUnsaved } from "~/lib/useUnsaved";
import { useProject } from "~/shell/project";
import { Button } from "~/ui/Button";
import { TextArea } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { Failure, Notice } from "~/ui/Notice";
import { Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";

type File = { text: string; revision: string };

/** The revision is read first. If the file changes between the two reads, a save is refused and undoes nothing. */
async function read(project: string): Promise<File> {
  const { revision } = await bodyOf(api.GET("/projects/{project}", inProject(project)));
  return { revision, text: (await fetchText(`${base}/projects/${project}/yaml`)) ?? "" };
}

function Effects({ outcome }: { outcome: Schema<"Outcome"> }) {
  const said = (outcome.changes ?? []).map(({ action, kind, name, gained, lost }) =>
    [
      `${capital(action)} ${kind} ${name}`,
      gained?.length && `gains ${gained.join(", ")}`,
      lost?.length && `loses ${lost.join(", ")}`,
    ]
      .filter(Boolean)
      .join("; "),
  );
  return (
    <Notice tone="accent" title={said.length > 0 ? "Saving would do this" : "It is valid, and changes no setting"}>
      {[...said, ...(outcome.notes ?? [])].map((line) => (
        <p key={line}>{line}</p>
      ))}
    </Notice>
  );
}

export function Yaml() {
  const project = useProject();
  const file = useQuery({ queryKey: ["get", "/yaml", project], queryFn: () => read(project) });
  const [edit, setEdit] = useState<File>();
  useUnsaved(!!edit);
  const put = (dryRun: boolean) =>
    bodyOf(
      api.PUT("/projects/{project}/yaml", {
        params: { path: { project }, query: { seen: edit && [edit.revision], dryRun } },
        ...rawBody(edit?.text ?? "", "application/yaml"),
      }),
    );
  const check = useAction(() => put(true), { inline: true });
  const change = (next?: File) => {
    setEdit(next);
    check.reset();
  };
  const secondary = edit && (
    <>
      <Button look="quiet" onPress={() => change()}>
        Discard
      </Button>
      <Button isPending={check.isPending} onPress={() => check.mutate()}>
        Preview changes
      </Button>
    </>
  );
  return (
    <Section
      title="agentos.yml"
      note="The whole project as one file, which agentos pull and agentos push also exchange."
    >
      <Loaded query={file}>
        {(kept) => (
          <Form
            sticky
            submit="Save"
            disabled={!edit}
            action={() => put(false)}
            done="Saved"
            after={() => change()}
            secondary={secondary}
          >
            <TextArea
              label="YAML"
              hideLabel
              code
              rows={16}
              value={(edit ?? kept).text}
              onChange={(text) => change({ ...(edit ?? kept), text })}
            />
            <Failure error={check.error} />
            {check.data && <Effects outcome={check.data} />}
          </Form>
        )}
      </Loaded>
    </Section>
  );
}
