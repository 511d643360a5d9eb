import { Plus } from "lucide-react";
import { named, type Schema, useApi } from "~/api/client";
import { EntryForm, RemoveEntry } from "~/config/Entries";
import { agents } from "~/config/kinds";
import { useSection } from "~/config/useSection";
import { recordOf, successOf, useCosts } from "~/costs/useCosts";
import { count, dotted, money, words } from "~/lib/format";
import { useGo, usePathParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { Badge } from "~/ui/Badge";
import { LinkButton } from "~/ui/Button";
import { List } from "~/ui/List";
import { Stat } from "~/ui/Meter";
import { Output } from "~/ui/Output";
import { Body, Disclosure, Facts, Page, Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { Tabs } from "~/ui/Tabs";
import { Prose } from "~/ui/Text";
import { Grants } from "./Grants";
import { Sessions } from "./Sessions";

type Props = { project: string; name: string };
type Profile = Schema<"Profile">;

function Overview({ project, name }: Props) {
  const record = recordOf(useCosts(project).data, name);
  return (
    <Loaded query={useApi("get", "/projects/{project}/agents/{name}", named(project, name))}>
      {(agent) => (
        <>
          <div className="grid grid-cols-3 gap-3">
            <Stat label="Attempts" value={String(record.attempts)} note="in 30 days" />
            <Stat label="Success" value={successOf(record) ?? "–"} note="of those judged" />
            <Stat label="Cost" value={money(record.spendUsd)} note="in 30 days" />
          </div>
          <Facts
            facts={{
              Role: agent.title,
              Harness: agent.backend ?? "Automatic",
              Model: agent.model,
              Command: agent.command && <code className="code line-clamp-3">{agent.command}</code>,
              Skills: agent.skills?.map((skill) => skill.slug).join(", "),
              Capabilities: agent.manifest.capabilities?.join(", "),
              Profile: <code className="text-xs">{agent.id}</code>,
            }}
          />
          <Section
            title="What it can reach"
            note={
              agent.inherits
                ? "On a goal it also gets that goal's repository and hosts."
                : "Anything else is unreachable."
            }
          >
            <Grants manifest={agent.manifest} />
          </Section>
          {agent.prompt && (
            <Section title="Prompt">
              <Prose className="rounded-lg border p-3">{agent.prompt}</Prose>
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}

const linesOf = (value: unknown) =>
  value === undefined ? [] : (typeof value === "string" ? value : JSON.stringify(value, null, 2)).split("\n");

/** differences lists, for each key that changed, the lines that went and those that came. */
function differences(before: Profile, after: Profile) {
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])] as (keyof Profile)[];
  return keys.flatMap((key) => {
    const [old, now] = [linesOf(before[key]), linesOf(after[key])];
    const changed = [
      ...old.filter((line) => !now.includes(line)).map((line) => `- ${line}`),
      ...now.filter((line) => !old.includes(line)).map((line) => `+ ${line}`),
    ];
    return key === "id" || old.join() === now.join()
      ? []
      : [{ key, diff: changed.join("\n") || "Its lines changed places." }];
  });
}

function History({ project, name }: Props) {
  const costs = useCosts(project).data?.profiles;
  return (
    <Section
      title="Profiles"
      note="Every edit makes a profile that never changes. Each attempt cites the one that it ran with."
    >
      <Loaded query={useApi("get", "/projects/{project}/agents/{name}/profiles", named(project, name))}>
        {({ items }) => (
          <List>
            {(items ?? [])
              .map((profile, index, all) => {
                const before = all[index - 1];
                const record = costs?.find(({ profileId }) => profileId === profile.id);
                return (
                  // biome-ignore lint/suspicious/noArrayIndexKey: the list only grows, and an undone edit repeats an id
                  <li key={index} className="space-y-1 p-3">
                    <p className="flex items-center gap-2">
                      <span className="font-medium">Version {index + 1}</span>
                      {index === all.length - 1 && <Badge tone="accent">Latest</Badge>}
                      <code className="ml-auto truncate text-soft text-xs">{profile.id}</code>
                    </p>
                    {record && (
                      <p className="text-soft">
                        {dotted(
                          count(record.attempts, "attempt"),
                          successOf(record) && `${successOf(record)} success`,
                          money(record.spendUsd),
                        )}{" "}
                        in 30 days
                      </p>
                    )}
                    {before ? (
                      differences(before, profile).map(({ key, diff }) => (
                        <Disclosure key={key} summary={words(key)} open={index === all.length - 1}>
                          <Output diff>{diff}</Output>
                        </Disclosure>
                      ))
                    ) : (
                      <p className="text-soft">The first profile.</p>
                    )}
                  </li>
                );
              })
              .reverse()}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function Edit({ project, name }: Props) {
  const go = useGo();
  return (
    <Loaded query={useSection("agents")}>
      {({ items, revision }) => {
        const entry = items?.find((item) => item.name === name);
        return (
          entry && (
            <EntryForm
              sticky
              {...{ kind: agents, entry, revision }}
              after={() => go(`/p/${project}/agents/${name}`)}
              secondary={<RemoveEntry kind={agents} entry={entry} after={() => go(`/p/${project}/agents`)} />}
            />
          )
        );
      }}
    </Loaded>
  );
}

const tabs = [
  { id: "", label: "Overview", View: Overview },
  { id: "edit", label: "Edit", View: Edit },
  { id: "sessions", label: "Sessions", View: Sessions },
  { id: "history", label: "History", View: History },
];

export default function AgentScreen() {
  const [project, name, tab] = [useProject(), usePathParam("name"), usePathParam("tab")];
  const View = tabs.find(({ id }) => id === tab)?.View ?? Overview;
  return (
    <Page
      title={name}
      parent={{ label: "Agents", href: `/p/${project}/agents` }}
      actions={
        <LinkButton icon={Plus} href={`/p/${project}/board?new=task&agent=${name}`}>
          Give it a task
        </LinkButton>
      }
      bar={<Tabs base={`/p/${project}/agents/${name}`} tabs={tabs} current={tab} />}
    >
      <Body narrow>
        <View project={project} name={name} />
      </Body>
    </Page>
  );
}
