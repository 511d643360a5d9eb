import { KeyRound, Plus, Trash2 } from "lucide-react";
import { api, inProject, named, useApi } from "~/api/client";
import { UsedBy } from "~/config/Entries";
import { useUses } from "~/config/useSection";
import { useDraft } from "~/lib/useDraft";
import { useProject } from "~/shell/project";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { Select, TextArea, TextField } from "~/ui/Fields";
import { List, Row } from "~/ui/List";
import { Section } from "~/ui/Page";
import { Loaded, Nothing } from "~/ui/States";
import { Ago } from "~/ui/Text";

function SetSecret({ project, name }: { project: string; name?: string }) {
  const { values, field } = useDraft({ name: name ?? "", source: "line", value: "", providerRef: "" });
  const body = values.source === "reference" ? { providerRef: values.providerRef } : { value: values.value };
  return (
    <FormDialog
      title={name ? `Set ${name}` : "New secret"}
      note="Its value is never shown again."
      submit="Save secret"
      done="Secret saved"
      action={() => api.PUT("/projects/{project}/secrets/{name}", { ...named(project, values.name), body })}
    >
      {!name && <TextField label="Name" required autoFocus code {...field("name")} />}
      <Select
        label="Kept as"
        options={[
          ["line", "A value, encrypted"],
          ["lines", "A value of several lines, encrypted"],
          ["reference", "A reference to somewhere else"],
        ]}
        {...field("source")}
      />
      {values.source === "line" && <TextField label="Value" type="password" required {...field("value")} />}
      {values.source === "lines" && <TextArea label="Value" code required {...field("value")} />}
      {values.source === "reference" && (
        <TextField
          label="Reference"
          hint="env:VARIABLE, file:PATH or google:projects/P/secrets/S"
          code
          required
          {...field("providerRef")}
        />
      )}
    </FormDialog>
  );
}

export function Secrets() {
  const project = useProject();
  const uses = useUses()?.secrets ?? {};
  const set = (name?: string) => openDialog(<SetSecret project={project} name={name} />);
  const remove = (name: string) =>
    openDialog(
      <FormDialog
        danger
        title={`Delete ${name}?`}
        note="What needs it fails until it is set again."
        submit="Delete"
        action={() => api.DELETE("/projects/{project}/secrets/{name}", named(project, name))}
      />,
    );
  const add = (
    <Button look="primary" icon={Plus} aria-label="New secret" onPress={() => set()}>
      New
    </Button>
  );
  return (
    <Section title="Secrets" note="Credentials that the gateway adds on an agent's behalf." actions={add}>
      <Loaded query={useApi("get", "/projects/{project}/secrets", inProject(project))}>
        {({ items }) => {
          const unset = Object.keys(uses).filter((name) => !items?.some((secret) => secret.name === name));
          if (!items?.length && unset.length === 0) return <Nothing>No secret yet.</Nothing>;
          return (
            <List>
              {unset.map((name) => (
                <Row
                  key={name}
                  onPress={() => set(name)}
                  icon={<KeyRound />}
                  title={name}
                  detail={<UsedBy agents={uses[name]} />}
                  meta={<Badge tone="warn">Not set</Badge>}
                />
              ))}
              {items?.map(({ name, providerRef, updatedAt }) => (
                <Row
                  key={name}
                  onPress={() => set(name)}
                  icon={<KeyRound />}
                  title={name}
                  detail={<UsedBy agents={uses[name]} />}
                  meta={
                    <span>
                      {providerRef}, set <Ago at={updatedAt} />
                    </span>
                  }
                  actions={
                    <Button look="quiet" icon={Trash2} aria-label={`Delete ${name}`} onPress={() => remove(name)} />
                  }
                />
              ))}
            </List>
          );
        }}
      </Loaded>
    </Section>
  );
}
