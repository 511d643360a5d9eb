import { BookMarked, Eye, Gavel, Lightbulb } from "lucide-react";
import { api, bodyOf, byId, inProject, type Schema, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { usePages } from "~/api/usePages";
import { capital, moment } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useDraft } from "~/lib/useDraft";
import { useProject } from "~/shell/project";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { closeDialog, Dialog, FormDialog, openDialog } from "~/ui/Dialog";
import { Checkbox, Columns, type Options, Select, TextArea, TextField } from "~/ui/Fields";
import { Link } from "~/ui/Link";
import { List, Row } from "~/ui/List";
import { Notice } from "~/ui/Notice";
import { Facts } from "~/ui/Page";
import { Empty, Loaded, PagedList } from "~/ui/States";
import { Filter, SearchBox } from "~/ui/Tabs";
import { Ago, Ticked } from "~/ui/Text";

type Entry = Schema<"Memory">;
type Knowledge = Schema<"Knowledge">;

export const sensitivities: Options = [
  ["internal", "Internal"],
  ["public", "Public: also webhooks' runs"],
  ["confidential", "Confidential: cleared agents"],
];

const isPast = (at?: string) => !!at && Date.parse(at) <= Date.now();

function Freshness({ entry }: { entry: Entry }) {
  if (entry.status === "retired") return <Badge>Retired</Badge>;
  if (isPast(entry.expiresAt)) return <Badge tone="bad">Expired</Badge>;
  return isPast(entry.reviewAt) && <Badge tone="warn">Due for review</Badge>;
}

const authors: Record<string, string> = { observed: "Observed", operator: "By you", postmortem: "By a postmortem" };
export const authorOf = ({ kind, name }: Schema<"Author">) => authors[kind] ?? `By ${name}`;

export function EntryRow({ entry }: { entry: Entry }) {
  const Icon = entry.kind === "decision" ? Gavel : entry.source.kind === "observed" ? Eye : Lightbulb;
  return (
    <Row
      wrap
      icon={<Icon />}
      title={<Ticked>{entry.text}</Ticked>}
      onPress={() => openDialog(<EntryDialog id={entry.id} />)}
      meta={
        <>
          <Freshness entry={entry} />
          {entry.sensitivity !== "internal" && <Badge tone="accent">{capital(entry.sensitivity ?? "")}</Badge>}
          {entry.kind === "decision" && <Badge>Decision</Badge>}
          {entry.scope !== "project" && <Badge>{entry.scope === "user" ? "All your projects" : "Organization"}</Badge>}
          <span className="text-right md:min-w-20">{authorOf(entry.source)}</span>
          <Ago at={entry.confirmedAt} className="text-right md:w-14" />
        </>
      }
    />
  );
}

export function Author({ source }: { source: Schema<"Author"> }) {
  const name =
    source.kind === "observed"
      ? "Observed by AgentOS"
      : source.kind === "postmortem"
        ? "A postmortem"
        : capital(source.name);
  if (!source.runId) return name;
  return (
    <Link className="link" href={`/runs/${source.runId}/memory`} onClick={closeDialog}>
      {name}
    </Link>
  );
}

export const factsOf = (known: Knowledge) => ({
  Kind: `${capital(known.kind ?? "")}, of ${known.confidence} confidence`,
  Subject: known.subject,
  Scope: capital(known.scope ?? ""),
  Repository: known.repo,
  Sensitivity: capital(known.sensitivity ?? ""),
  Review: known.reviewAt && moment(known.reviewAt),
  Expires: known.expiresAt && moment(known.expiresAt),
  Evidence:
    !!known.evidence?.length &&
    known.evidence.map(({ runId, evidenceId, claim }) => (
      <Link key={runId + evidenceId} className="link block" href={`/runs/${runId}`} onClick={closeDialog}>
        {claim ?? evidenceId ?? runId}
      </Link>
    )),
});

export function Conflicts({ entries }: { entries?: Entry[] | null }) {
  if (!entries?.length) return null;
  return (
    <Notice tone="warn" title="It may contradict">
      <List>
        {entries.map((entry) => (
          <EntryRow key={entry.id} entry={entry} />
        ))}
      </List>
    </Notice>
  );
}

function EntryDialog({ id }: { id: string }) {
  const query = useApi("get", "/memory/{id}", byId(id));
  const renew = useAction((body: Schema<"Renewal">) => api.POST("/memory/{id}/renew", { ...byId(id), body }), {
    done: "Confirmed",
  });
  const retire = useAction(() => api.POST("/memory/{id}/retire", byId(id)), { done: "Retired", after: closeDialog });
  return (
    <Dialog title="Entry">
      <Loaded query={query}>
        {(entry) => (
          <>
            <p className="wrap-anywhere whitespace-pre-wrap">
              <Ticked>{entry.text}</Ticked> <Freshness entry={entry} />
            </p>
            <Conflicts entries={entry.conflicts} />
            <Facts
              facts={{
                From: <Author source={entry.source} />,
                Owner: entry.owner,
                Confirmed: moment(entry.confirmedAt),
                ...factsOf(entry),
              }}
            />
            {entry.status === "active" && (
              <div className="flex flex-wrap justify-end gap-2">
                <Button look="danger" isPending={retire.isPending} onPress={() => retire.mutate()}>
                  Retire
                </Button>
                <Button onPress={() => openDialog(<NewEntry project={entry.project} replacing={entry} />)}>
                  Edit…
                </Button>
                <Button look="primary" isPending={renew.isPending} onPress={() => renew.mutate({})}>
                  Still holds
                </Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

export function NewEntry({ project, replacing }: { project?: string; replacing?: Entry }) {
  const current = useProject();
  const { values, field } = useDraft({
    text: replacing?.text ?? "",
    subject: replacing?.subject ?? "",
    repo: replacing?.repo ?? "",
    scope: (replacing?.scope ?? "project") as string,
    sensitivity: (replacing?.sensitivity ?? "internal") as string,
    decision: replacing?.kind === "decision",
    expires: replacing?.expiresAt?.slice(0, 10) ?? "",
  });
  const { decision, expires, repo, ...known } = values;
  const body = {
    ...(known as Knowledge),
    repo: known.scope === "project" ? repo : undefined,
    kind: decision ? ("decision" as const) : ("fact" as const),
    expiresAt: expires ? `${expires}T23:59:59Z` : undefined,
    evidence: replacing?.evidence,
    replace: replacing && [replacing.id],
  };
  return (
    <FormDialog
      title={replacing ? "Replace the entry" : "New entry"}
      note="Agents that may read its scope are told it from now on."
      submit={replacing ? "Replace" : "Add entry"}
      action={() => bodyOf(api.POST("/projects/{project}/memory", { ...inProject(project ?? current), body }))}
      after={({ id, conflicts }) => conflicts?.length && openDialog(<EntryDialog id={id} />)}
    >
      <TextArea label="Text" required autoFocus maxLength={2000} {...field("text")} />
      <Checkbox label="It is a decision" hint="Told whatever the task is about." {...field("decision")} />
      <Columns>
        <Select
          label="Scope"
          options={[
            ["project", "This project"],
            ["user", "You, in every project"],
            ["organization", "The organization"],
          ]}
          {...field("scope")}
        />
        <Select label="Sensitivity" options={sensitivities} {...field("sensitivity")} />
      </Columns>
      <Columns>
        <TextField label="Subject" hint="Entries on one subject contradict each other." {...field("subject")} />
        <TextField label="Expires" type="date" {...field("expires")} />
      </Columns>
      {values.scope === "project" && (
        <TextField label="Repository" hint="Only agents that have it are told. Default: any." {...field("repo")} />
      )}
    </FormDialog>
  );
}

const statuses = { "": "In use", due: "Due for review", retired: "Retired" };

export function EntryFilters() {
  const [status, setStatus] = useQueryParam("status");
  const [q, setQ] = useQueryParam("q");
  return (
    <>
      {!q && <Filter label="Status" options={statuses} value={status} onChange={setStatus} />}
      <SearchBox label="Search memory" value={q} onChange={setQ} />
    </>
  );
}

export function Entries() {
  const [project, [status], [q]] = [useProject(), useQueryParam("status"), useQueryParam("q")];
  const query = { q: q || undefined, status: (status || undefined) as "due" | "retired" | undefined };
  const entries = usePages("/memory", { project, ...query }, (cursor) =>
    api.GET("/projects/{project}/memory", { params: { path: { project }, query: { ...query, cursor } } }),
  );
  return (
    <PagedList
      query={entries}
      empty={
        <Empty icon={BookMarked} title={q || status ? "No entry matches" : "Nothing is remembered yet"}>
          Agents are told what you add here, what AgentOS observes, and what you accept of their proposals.
        </Empty>
      }
    >
      {(entry) => <EntryRow key={entry.id} entry={entry} />}
    </PagedList>
  );
}
