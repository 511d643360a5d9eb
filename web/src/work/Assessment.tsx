import type { Schema } from "~/api/client";
import { List, Row } from "~/ui/List";
import { Section } from "~/ui/Page";
import { LevelBadge } from "~/ui/Status";

type Assessed = Pick<Schema<"Plan">, "uncertainties" | "assumptions" | "informationGaps" | "disagreement">;

export function Assessment({ of }: { of: Assessed }) {
  const rows = [
    ...(of.uncertainties ?? []).map((u) => (
      <Row
        key={u.unknown}
        wrap
        title={u.unknown}
        detail={u.proposedTest && `To find out: ${u.proposedTest}`}
        meta={<LevelBadge level={u.impact} of="impact" />}
      />
    )),
    ...(of.assumptions ?? []).map((a) => (
      <Row key={a.statement} wrap title={a.statement} detail={a.evidence} meta={`Assumed by ${a.owner}`} />
    )),
    ...(of.informationGaps ?? []).map((gap) => <Row key={gap} wrap title={gap} meta="Not known" />),
    ...(of.disagreement ? [<Row key="disagreement" wrap title={of.disagreement} meta="Disputed" />] : []),
  ];
  if (rows.length === 0) return null;
  return (
    <Section title="Uncertainties">
      <List>{rows}</List>
    </Section>
  );
}
