import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "~/api/client";
import { capital } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useKeys } from "~/lib/useKeys";
import { useProject } from "~/shell/project";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { closeDialog, Dialog, FormDialog, openDialog } from "~/ui/Dialog";
import { TextField } from "~/ui/Fields";
import { Form, type FormProps } from "~/ui/Form";
import { List, Row } from "~/ui/List";
import { Empty, Loaded, Nothing } from "~/ui/States";
import type { Kind } from "./kinds";
import { useShape } from "./schema";
import { type Entry, useProjectHints, useSection } from "./useSection";
import { HintsContext, ValueField } from "./ValueField";

type EntryFormProps = { kind: Kind; entry?: Entry; revision?: string } & Pick<
  FormProps<unknown>,
  "after" | "secondary" | "sticky"
>;

/** EntryForm edits an entry or, given none, makes one. */
export function EntryForm({ kind, entry, revision, ...form }: EntryFormProps) {
  const project = useProject();
  const [name, setName] = useState(entry?.name ?? "");
  const [value, setValue] = useState(entry?.value);
  const [first] = useState({ revision, value: JSON.stringify(entry?.value) });
  // A change to another entry does not matter. After one to this entry, the old revision has the save refused.
  const seen = JSON.stringify(entry?.value) === first.value ? revision : first.revision;
  const hints = useProjectHints();
  const save = () =>
    api.PUT("/projects/{project}/config/{section}/{name}", {
      params: { path: { project, section: kind.section, name }, query: entry ? { revision: seen } : { onlyNew: true } },
      body: { value: value ?? (kind.first ? {} : "") },
    });
  return (
    <Loaded query={useShape(kind.section)}>
      {(shape) => (
        <Form
          {...form}
          submit={entry ? "Save" : `Create ${kind.noun}`}
          action={save}
          done={`${capital(kind.noun)} saved`}
        >
          {!entry && (
            <TextField
              label="Identifier"
              hint="Letters and digits, with - or _ between them."
              required
              autoFocus
              code
              value={name}
              onChange={setName}
            />
          )}
          <HintsContext value={{ ...hints, first: kind.first }}>
            <ValueField shape={shape} path={[]} label="Description" value={value} onChange={setValue} />
          </HintsContext>
        </Form>
      )}
    </Loaded>
  );
}

export function NewEntry({ kind }: { kind: Kind }) {
  const open = () =>
    openDialog(
      <Dialog wide dismissable={false} title={`New ${kind.noun}`} note={kind.about}>
        <EntryForm kind={kind} after={closeDialog} />
      </Dialog>,
    );
  useKeys({ c: open });
  return (
    <Button look="primary" icon={Plus} aria-label={`New ${kind.noun}`} onPress={open}>
      New
    </Button>
  );
}

export function RemoveEntry({ kind, entry, after }: { kind: Kind; entry: Entry; after: () => void }) {
  const project = useProject();
  if (!entry.written) return null;
  const verb = entry.builtIn ? "Reset" : "Delete";
  const confirmation = (
    <FormDialog
      danger
      title={`${verb} ${entry.name}?`}
      note={entry.builtIn ? "It goes back to its built-in settings." : "It is removed from agentos.yml."}
      submit={verb}
      action={() =>
        api.DELETE("/projects/{project}/config/{section}/{name}", {
          params: { path: { project, section: kind.section, name: entry.name } },
        })
      }
      after={after}
    />
  );
  return (
    <Button look="danger" className="mr-auto" onPress={() => openDialog(confirmation)}>
      {verb}
    </Button>
  );
}

export function UsedBy({ agents, verb = "Used by" }: { agents?: string[] | null; verb?: string }) {
  const names = agents ?? [];
  return (
    <span title={names.join(", ")}>
      {verb} {names.length > 2 ? `${names.length} agents` : names.join(", ") || "no agent"}
    </span>
  );
}

type EntriesProps = {
  kind: Kind;
  flush?: boolean;
  /** More about an entry, above its form. */
  Details?: (props: { name: string }) => ReactNode;
  /** Where an entry stands, in its row. */
  State?: (props: { name: string }) => ReactNode;
};

/** Entries lists a section. The entry that the address names is open for editing. */
export function Entries({ kind, flush, Details, State }: EntriesProps) {
  const [opened, open] = useQueryParam("name");
  const close = () => open("");
  return (
    <Loaded query={useSection(kind.section)}>
      {({ items, revision }) => {
        if (!items?.length)
          return flush ? (
            <Empty icon={kind.icon} title={`No ${kind.noun} yet`} />
          ) : (
            <Nothing>No {kind.noun} yet.</Nothing>
          );
        const entry = items.find(({ name }) => name === opened);
        return (
          <>
            <List flush={flush}>
              {items.map(({ name, value, builtIn, usedBy }) => (
                <Row
                  key={name}
                  onPress={() => open(name)}
                  icon={<kind.icon />}
                  title={name}
                  detail={String(kind.summary((value ?? {}) as Record<string, unknown>) ?? "")}
                  meta={
                    <>
                      <UsedBy agents={usedBy} verb={kind.verb} />
                      {builtIn && <Badge>Built in</Badge>}
                      {State && <State name={name} />}
                    </>
                  }
                />
              ))}
            </List>
            {entry && (
              <Dialog
                wide
                dismissable={false}
                title={entry.name}
                note={entry.usedBy?.length ? `${kind.verb ?? "Used by"} ${entry.usedBy.join(", ")}.` : kind.about}
                onClose={close}
              >
                {Details && (
                  <div className="space-y-3 border-b pb-4">
                    <Details name={entry.name} />
                  </div>
                )}
                <EntryForm
                  {...{ kind, entry, revision }}
                  after={close}
                  secondary={<RemoveEntry kind={kind} entry={entry} after={close} />}
                />
              </Dialog>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
