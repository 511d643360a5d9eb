import { Coins } from "lucide-react";
import { api } from "~/api/client";
import { usePages } from "~/api/usePages";
import { SpendChart } from "~/costs/Charts";
import { clock, compact, money, words } from "~/lib/format";
import { Table } from "~/ui/List";
import { Meter } from "~/ui/Meter";
import { Body, Section } from "~/ui/Page";
import { Empty, Loaded, More } from "~/ui/States";
import { attemptNames, type Work } from "./work";

export default function SpendView({ work: { run } }: { work: Work }) {
  const { id } = run;
  const ledger = usePages("/runs/ledger", { id }, (cursor) =>
    api.GET("/runs/{id}/ledger", { params: { path: { id }, query: { cursor } } }),
  );
  const names = attemptNames(run);
  return (
    <Loaded query={ledger}>
      {(entries) =>
        run.spendUsd + run.heldUsd === 0 && !entries.some(({ kind }) => kind === "model") ? (
          <Empty icon={Coins} title="Nothing has been spent">
            Each model call is booked here, against a cap of {money(run.budget.costUsd)}.
          </Empty>
        ) : (
          <Body narrow>
            <div className="space-y-4">
              <Meter label="Spend" used={run.spendUsd} limit={run.budget.costUsd} format={money} />
              <SpendChart run={id} tall />
            </div>
            <Section title="Ledger">
              <Table
                label="Charges"
                head={["Attempt", "For", "Time", "Input", "Cached", "Output", "Cost"]}
                rows={entries
                  .filter((entry) => entry.kind === "model" || entry.costUsd > 0 || !entry.settled)
                  .map(({ usage, ...entry }) => ({
                    key: entry.id,
                    cells: [
                      names.get(entry.attemptId),
                      entry.item ?? (entry.model || words(entry.kind)),
                      clock(entry.createdAt),
                      compact(usage.inputTokens + usage.cacheWriteTokens),
                      compact(usage.cacheReadTokens),
                      compact(usage.outputTokens),
                      entry.settled
                        ? `${entry.estimated ? "about " : ""}${money(entry.costUsd)}`
                        : `${money(entry.heldUsd)} reserved`,
                    ],
                  }))}
              />
              <More query={ledger} />
            </Section>
          </Body>
        )
      }
    </Loaded>
  );
}
