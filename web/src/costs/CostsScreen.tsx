import type { Schema } from "~/api/client";
import { count, money } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { LinkButton } from "~/ui/Button";
import { Link } from "~/ui/Link";
import { Table } from "~/ui/List";
import { Stat } from "~/ui/Meter";
import { Body, Page, Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { Filter } from "~/ui/Tabs";
import { routeIn } from "~/work/work";
import { DailyChart } from "./Charts";
import { successOf, useCosts } from "./useCosts";

type Tally = Omit<Schema<"Tally">, "modelUsd">;

const head = ["Attempts", "Success", "Spend", "Proven goals", "Per proven goal"];
const perProven = ({ costPerProvenGoalUsd: cost }: Tally) => (cost === undefined ? "–" : money(cost));
const cellsOf = (tally: Tally) => [
  tally.attempts,
  successOf(tally) ?? "–",
  money(tally.spendUsd),
  tally.provenGoals,
  perProven(tally),
];

export default function CostsScreen() {
  const project = useProject();
  const [period, setPeriod] = useQueryParam("days", "30");
  return (
    <Page
      title="Costs"
      actions={<LinkButton href={`/p/${project}/settings/budgets`}>Budgets</LinkButton>}
      bar={
        <Filter
          label="Period"
          options={{ 7: "7 days", 30: "30 days", 90: "90 days" }}
          value={period}
          onChange={setPeriod}
        />
      }
    >
      <Loaded query={useCosts(project, Number(period))}>
        {({ total, routes, profiles }) => (
          <Body>
            <div className="grid grid-cols-2 gap-3 lg:grid-cols-4">
              <Stat
                label="Spend of ended attempts"
                value={money(total.spendUsd)}
                note={`${money(total.computeUsd)} compute, ${money(total.outsideUsd)} tools`}
              />
              <Stat label="Proven goals" value={String(total.provenGoals)} note={`of ${count(total.goals, "goal")}`} />
              <Stat label="Per proven goal" value={perProven(total)} note="with what the others cost" />
              <Stat label="Success" value={successOf(total) ?? "–"} note={`in ${count(total.attempts, "attempt")}`} />
            </div>
            <Section title="By day">
              <DailyChart project={project} days={Number(period)} />
            </Section>
            {!!routes?.length && (
              <Section title="By route">
                <Table
                  label="Costs by route"
                  head={["Route", ...head]}
                  rows={routes.map((route) => ({ key: routeIn(route), cells: [routeIn(route), ...cellsOf(route)] }))}
                />
              </Section>
            )}
            {!!profiles?.length && (
              <Section title="By profile">
                <Table
                  label="Costs by profile"
                  head={["Agent", ...head]}
                  rows={profiles.map((profile) => ({
                    key: profile.agent + profile.profileId,
                    cells: [
                      <Link
                        key="agent"
                        className="hover:underline"
                        href={`/p/${project}/agents/${profile.agent}/history`}
                      >
                        {profile.agent} <code className="ml-1 text-soft text-xs">{profile.profileId.slice(0, 10)}</code>
                      </Link>,
                      ...cellsOf(profile),
                    ],
                  }))}
                />
              </Section>
            )}
          </Body>
        )}
      </Loaded>
    </Page>
  );
}
