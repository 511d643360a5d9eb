import { Bot } from "lucide-react";
import { inProject, useApi } from "~/api/client";
import { NewEntry } from "~/config/Entries";
import { agents } from "~/config/kinds";
import { useSection } from "~/config/useSection";
import { recordOf, successOf, useCosts } from "~/costs/useCosts";
import { count, money } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { List, Row } from "~/ui/List";
import { Page } from "~/ui/Page";
import { Empty, Loaded } from "~/ui/States";
import { Filter, SearchBox } from "~/ui/Tabs";

export default function AgentsScreen() {
  const project = useProject();
  const [q, setQ] = useQueryParam("q");
  const [origin, setOrigin] = useQueryParam("origin");
  const costs = useCosts(project).data;
  const own = new Set(useSection("agents").data?.items?.flatMap((entry) => (entry.builtIn ? [] : [entry.name])));
  const bar = (
    <>
      <Filter
        label="Origin"
        options={{ "": "All", own: "Yours", "built-in": "Built in" }}
        value={origin}
        onChange={setOrigin}
      />
      <SearchBox label="Search agents" value={q} onChange={setQ} />
    </>
  );
  return (
    <Page title="Agents" actions={<NewEntry kind={agents} />} bar={bar}>
      <Loaded query={useApi("get", "/projects/{project}/agents", inProject(project))}>
        {({ items }) => {
          const found = (items ?? [])
            .filter(({ agent }) => !origin || own.has(agent) === (origin === "own"))
            .filter(({ agent, title }) => `${agent} ${title ?? ""}`.toLowerCase().includes(q.toLowerCase()))
            .map((agent) => ({ ...agent, record: recordOf(costs, agent.agent) }))
            .sort(
              (a, b) => b.record.attempts - a.record.attempts || Number(own.has(b.agent)) - Number(own.has(a.agent)),
            );
          if (found.length === 0) return <Empty icon={Bot} title="No agent matches" />;
          return (
            <List flush>
              {found.map(({ agent, title, record }) => (
                <Row
                  key={agent}
                  href={`/p/${project}/agents/${agent}`}
                  icon={<Bot className={own.has(agent) ? "text-accent" : ""} />}
                  title={
                    <>
                      {agent} <span className="ml-1.5 font-normal text-soft">{title}</span>
                    </>
                  }
                  meta={
                    record.attempts > 0 && (
                      <>
                        <span>{count(record.attempts, "attempt")}</span>
                        <span className="text-right max-md:empty:hidden md:w-24">
                          {successOf(record) && `${successOf(record)} success`}
                        </span>
                        <span className="text-right md:w-13">{money(record.spendUsd)}</span>
                      </>
                    )
                  }
                />
              ))}
            </List>
          );
        }}
      </Loaded>
    </Page>
  );
}
