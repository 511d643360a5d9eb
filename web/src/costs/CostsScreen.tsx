import { compact, money } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { useProject } from "~/shell/project";
import { LinkButton } from "~/ui/Button";
import { Stat } from "~/ui/Meter";
import { Body, Page, Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { Filter } from "~/ui/Tabs";
import { DailyChart, totalOf, useDailySpend } from "./Charts";

export default function CostsScreen() {
  const project = useProject();
  const [period, setPeriod] = useQueryParam("days", "30");
  const spend = useDailySpend(project, Number(period));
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
      <Loaded query={spend}>
        {({ days, capUsd }) => (
          <Body>
            <div className="grid grid-cols-2 gap-3 lg:grid-cols-4">
              <Stat
                label="Today"
                value={money(days?.at(-1)?.spentUsd ?? 0)}
                note={`of ${money(capUsd)}, since midnight UTC`}
              />
              <Stat
                label={`In ${period} days`}
                value={money(totalOf(days))}
                note={`${compact((days ?? []).reduce((sum, day) => sum + day.tokens, 0))} tokens`}
              />
            </div>
            <Section title="By day">
              <DailyChart project={project} days={Number(period)} />
            </Section>
          </Body>
        )}
      </Loaded>
    </Page>
  );
}
