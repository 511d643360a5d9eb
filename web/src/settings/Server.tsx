import { Scale } from "lucide-react";
import { useState } from "react";
import { api, bodyOf, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { usePages } from "~/api/usePages";
import { DailyChart } from "~/costs/Charts";
import { bytes, count, money } from "~/lib/format";
import { useProject } from "~/shell/project";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { Checkbox } from "~/ui/Fields";
import { Meter } from "~/ui/Meter";
import { Section } from "~/ui/Page";
import { Loaded, More, Nothing } from "~/ui/States";
import { HoldList, PlaceHold } from "~/work/Holds";
import { ProjectForm } from "./Project";
import { ServerForm } from "./ServerForm";

export function Budgets() {
  const budgets = useApi("get", "/settings/budgets").data;
  return (
    <>
      <Section title="Spend of all projects" note="A day starts at midnight UTC.">
        {budgets && <Meter label="Today" used={budgets.spentTodayUsd} limit={budgets.dailyUsd} format={money} />}
        <DailyChart />
      </Section>
      <Section title="Daily caps" note="No model call is made that could pass one.">
        <div className="grid gap-4 md:grid-cols-2">
          <ServerForm within="dailyBudget" label="For all projects ($)" />
          <ProjectForm section="dailyBudget" label="For this project ($)" />
        </div>
      </Section>
    </>
  );
}

function Holds() {
  const [project, [released, setReleased]] = [useProject(), useState(false)];
  const holds = usePages("/holds", { released }, (cursor) =>
    api.GET("/holds", { params: { query: { released, cursor } } }),
  );
  const place = (
    <Button icon={Scale} onPress={() => openDialog(<PlaceHold on={{ project }} />)}>
      Hold this project…
    </Button>
  );
  return (
    <Section
      title="Legal holds"
      note="Nothing that one covers is pruned or deleted. To hold one goal or task, use its menu."
      actions={place}
    >
      <Loaded query={holds}>
        {(items) => (items.length ? <HoldList holds={items} /> : <Nothing>No holds.</Nothing>)}
      </Loaded>
      <More query={holds} />
      <Checkbox label="Show released holds" value={released} onChange={setReleased} />
    </Section>
  );
}

export function Retention() {
  const prune = (dryRun: boolean) => bodyOf(api.POST("/server/prune", { body: { dryRun } }));
  const measure = useAction(() => prune(true), {
    after: (found) =>
      openDialog(
        <FormDialog
          danger
          title="Prune now?"
          note={`This removes ${bytes(found.bytes)}: ${count(found.deleted, "run")} whole, the text of ${count(found.events, "event")}, and ${count(found.blobs, "stored file")}.`}
          submit="Prune"
          done="Pruned"
          action={() => prune(false)}
        />,
      ),
  });
  const now = (
    <Button isPending={measure.isPending} onPress={() => measure.mutate()}>
      Prune now…
    </Button>
  );
  return (
    <>
      <Section
        title="Retention"
        note="How long what a finished run leaves is kept. A proof needs its evidence."
        actions={now}
      >
        <ServerForm within="retention" />
      </Section>
      <Holds />
    </>
  );
}

const elsewhere = ["dailyBudget", "sandbox", "retention", "policy", "prices", "providers", "routing", "targets"];

/** Rest has every setting that no other section has, so a new one needs no code here. */
export function Rest() {
  const version = useApi("get", "/session").data?.version;
  return (
    <Section
      title="Server"
      note={`AgentOS ${version ?? ""}. Behind a proxy or a tunnel, give the address at which browsers reach it.`}
    >
      <ServerForm pick={(key) => !elsewhere.includes(key)} />
    </Section>
  );
}
