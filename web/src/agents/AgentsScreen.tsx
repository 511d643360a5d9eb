import { Bot } from "lucide-react";
import { inProject, useApi } from "~/api/client";
import { NewEntry } from "~/config/Entries";
import { agents } from "~/config/kinds";
import { count, money } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { List, Row } from "~/ui/List";
import { Page } from "~/ui/Page";
import { Empty, Loaded } from "~/ui/States";
import { SearchBox } from "~/ui/Tabs";
import { successOf, useStats } from "./stats";

export default function AgentsScreen() {
  const project = useProject();
  const [q, setQ] = useQueryParam("q");
  const stats = useStats(project);
  return (
    <Page
      title="Agents"
      actions={<NewEntry kind={agents} />}
      bar={<SearchBox label="Search agents" value={q} onChange={setQ} />}
    >
      <Loaded query={useApi("get", "/projects/{project}/agents", inProject(project))}>
        {({ items }) => {
          const found = (items ?? []).filter(({ agent, title }) =>
            `${agent} ${title ?? ""}`.toLowerCase().includes(q.toLowerCase()),
          );
          if (found.length === 0) return <Empty icon={Bot} title="No agent matches" />;
          return (
            <List flush>
              {found
                .toSorted((a, b) => (stats.get(b.agent)?.tasks ?? 0) - (stats.get(a.agent)?.tasks ?? 0))
                .map(({ agent, title, model, backend }) => {
                  const its = stats.get(agent);
                  return (
                    <Row
                      key={agent}
                      href={`/p/${project}/agents/${agent}`}
                      icon={<Bot />}
                      title={
                        <>
                          {agent} <span className="ml-1.5 font-normal text-soft">{title}</span>
                        </>
                      }
                      meta={
                        <>
                          <span className="empty:hidden">{model ?? backend}</span>
                          <span className="text-right md:w-16">{its ? count(its.tasks, "task") : "No tasks"}</span>
                          <span className="text-right max-md:empty:hidden md:w-24">
                            {successOf(its) && `${successOf(its)} success`}
                          </span>
                          <span className="text-right max-md:empty:hidden md:w-13">{its && money(its.spendUsd)}</span>
                        </>
                      }
                    />
                  );
                })}
            </List>
          );
        }}
      </Loaded>
    </Page>
  );
}
