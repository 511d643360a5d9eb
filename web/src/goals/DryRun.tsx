import { Grants } from "~/agents/Grants";
import type { Schema } from "~/api/client";
import { Candidates } from "~/costs/Candidates";
import { duration, money, sentence } from "~/lib/format";
import { Dialog } from "~/ui/Dialog";
import { Stat } from "~/ui/Meter";
import { Section } from "~/ui/Page";

export function DryRun({ foreseen: { forecast, routes, manifest, risk } }: { foreseen: Schema<"DryRun"> }) {
  return (
    <Dialog wide title="Dry run" note={`Nothing is filed. Its risk would be ${risk.class}.`}>
      <div className="grid grid-cols-3 gap-3">
        <Stat label="Likely cost" value={forecast.unknown ? "–" : money(forecast.costUsd)} />
        <Stat label="At most" value={money(forecast.mostUsd)} />
        <Stat label="Likely time" value={forecast.unknown ? "–" : duration(forecast.time)} />
      </div>
      {routes?.map(({ agent, role, routing, wait }) => (
        <Section key={agent + role} title={`Route for ${agent}`} note={sentence(wait?.cause ?? routing.reason)}>
          <Candidates candidates={routing.candidates} />
        </Section>
      ))}
      <Section title="What its builder could reach">
        <Grants manifest={manifest} />
      </Section>
    </Dialog>
  );
}
