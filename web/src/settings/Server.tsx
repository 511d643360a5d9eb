import { api, bodyOf, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { UsedBy } from "~/config/Entries";
import { useUses } from "~/config/useSection";
import { DailyChart } from "~/costs/Charts";
import { bytes, count, money, sentence } from "~/lib/format";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { List, Row } from "~/ui/List";
import { Meter } from "~/ui/Meter";
import { Disclosure, Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { StatusIcon } from "~/ui/Status";
import { Ticked } from "~/ui/Text";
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

export function Targets() {
  const uses = useUses();
  return (
    <>
      <Section title="Targets" note="Where sandboxes run.">
        <Loaded query={useApi("get", "/settings/targets")}>
          {({ items }) => (
            <List>
              {items?.map(({ name, ok, detail, next }) => (
                <Row
                  key={name}
                  wrap
                  icon={<StatusIcon status={ok ? "passed" : "failed"} />}
                  title={name}
                  detail={<Ticked>{`${sentence(detail)} ${next ?? ""}`}</Ticked>}
                  meta={uses?.targets?.[name] && <UsedBy agents={uses.targets[name]} />}
                />
              ))}
            </List>
          )}
        </Loaded>
        <Disclosure summary="Add or change targets">
          <ServerForm within="targets" label="Targets" />
        </Disclosure>
      </Section>
      <Section title="Limits of each sandbox">
        <ServerForm within="sandbox" />
      </Section>
    </>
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
          note={`This removes the text of ${count(found.events, "event")}, and ${bytes(found.bytes)} of files.`}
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
    <Section
      title="Retention"
      note="How long what a finished run leaves is kept. A proof needs its evidence."
      actions={now}
    >
      <ServerForm within="retention" />
    </Section>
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
