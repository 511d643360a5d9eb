import { type ReactNode, useEffect } from "react";
import { byId, useApi } from "~/api/client";
import { lazily } from "~/lib/lazily";
import { usePathParam } from "~/lib/url";
import { useBelongsTo } from "~/shell/project";
import { Page } from "~/ui/Page";
import { Loaded, Loading, type Query } from "~/ui/States";
import { StatusBadge } from "~/ui/Status";
import { Tabs } from "~/ui/Tabs";
import { Commands } from "./Commands";
import { PullBadge } from "./Pull";
import { hrefOf, type Work } from "./work";

type View = {
  id: string;
  label: string;
  View: ReturnType<typeof lazily<{ work: Work }>>;
  shown?: (work: Work) => boolean;
  count?: (work: Work) => number | undefined;
};

/** The tabs of a goal or a task, after its overview. */
const views: View[] = [
  {
    id: "plan",
    label: "Plan",
    View: lazily(() => import("~/plan/PlanView")),
    shown: ({ run }) => !!run.tasks?.some((task) => task.origin || task.chainId),
  },
  {
    id: "changes",
    label: "Changes",
    View: lazily(() => import("~/diff/ChangesView")),
    shown: ({ run }) => !!run.workspace.checkouts?.length,
  },
  { id: "log", label: "Log", View: lazily(() => import("~/log/LogView")) },
  { id: "timeline", label: "Timeline", View: lazily(() => import("./TimelineView")) },
  { id: "access", label: "Access", View: lazily(() => import("./AccessView")) },
  { id: "memory", label: "Memory", View: lazily(() => import("~/memory/MemoryView")) },
  { id: "spend", label: "Spend", View: lazily(() => import("./SpendView")) },
  {
    id: "artifacts",
    label: "Artifacts",
    View: lazily(() => import("./ArtifactsView")),
    count: ({ run }) => run.artifacts?.length,
  },
];

export const useRun = (id: string | undefined) => useApi("get", "/runs/{id}", byId(id ?? ""), { enabled: !!id });

/** Unloaded stands in for a page whose subject is still on its way, or cannot be read. */
export function Unloaded({ title, query }: { title: string; query: Query<unknown> }) {
  const tab = usePathParam("tab");
  useEffect(() => views.find(({ id }) => id === tab)?.View.preload(), [tab]);
  return (
    <Page title={title}>
      <Loaded query={query}>{() => <Loading />}</Loaded>
    </Page>
  );
}

type Props = {
  work: Work;
  title: string;
  status: string;
  parent: { label: string; href: string };
  children: ReactNode;
};

export function WorkPage({ work, title, status, parent, children }: Props) {
  useBelongsTo(work.run.project);
  const tab = usePathParam("tab");
  const view = views.find(({ id }) => id === tab);
  const tabs = views
    .filter(({ shown }) => shown?.(work) ?? true)
    .map(({ id, label, count }) => ({ id, label, count: count?.(work) }));
  return (
    <Page
      {...{ title, parent }}
      fixed={tab === "log"}
      badge={
        <>
          <StatusBadge status={status} />
          <PullBadge pull={work.standing.pullRequest} />
        </>
      }
      actions={<Commands work={work} />}
      bar={<Tabs base={hrefOf(work)} current={view?.id ?? ""} tabs={[{ id: "", label: "Overview" }, ...tabs]} />}
    >
      {view ? <view.View work={work} /> : children}
    </Page>
  );
}
