import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { api, type Schema } from "~/api/client";
import { capital, dotted, moment, words } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { Columns, Select, TextArea } from "~/ui/Fields";
import { List } from "~/ui/List";
import { Disclosure, Facts, Section } from "~/ui/Page";
import { StatusIcon } from "~/ui/Status";
import { Ago, Ticked } from "~/ui/Text";
import { ArtifactPreview } from "./Artifacts";
import { isOver, type Work } from "./work";

type Criterion = Schema<"Criterion">;

export const isMet = ({ status }: Criterion) => status === "passed" || status === "waived";

/** judgementOf labels a verdict that rests on anything but an observation. */
export const judgementOf = (c: Criterion) =>
  c.status === "waived" ? "Waived" : c.approval ? "Your judgement" : c.judgedBy ? "A model's judgement" : undefined;

function Waive({ goal, criterion }: { goal: string; criterion: Criterion }) {
  const { values, field } = useDraft({ reason: "", scope: "result", for: "168h" });
  const body = { ...values, scope: values.scope as "result" | "goal" };
  return (
    <FormDialog
      title="Waive a criterion"
      note={<Ticked>{`The goal can then complete without “${criterion.statement}”, and its proof says so.`}</Ticked>}
      submit="Waive"
      action={() =>
        api.POST("/goals/{id}/criteria/{criterion}/waive", {
          params: { path: { id: goal, criterion: criterion.id } },
          body,
        })
      }
    >
      <TextArea label="Reason" required autoFocus {...field("reason")} />
      <Columns>
        <Select
          label="Covers"
          options={[
            ["result", "The latest work only"],
            ["goal", "All work on this goal"],
          ]}
          {...field("scope")}
        />
        <Select
          label="Holds for"
          options={[
            ["24h", "A day"],
            ["168h", "A week"],
            ["720h", "30 days"],
          ]}
          {...field("for")}
        />
      </Columns>
    </FormDialog>
  );
}

function Evidence({ evidence, run }: { evidence: Schema<"Evidence">; run: Schema<"RunDetail"> }) {
  const { provenance } = evidence;
  return (
    <div className="space-y-1.5">
      <p>
        <Ticked>{evidence.claim}</Ticked> {evidence.validity === "stale" && <Badge tone="warn">Stale</Badge>}
      </p>
      <p className="text-soft text-xs">
        {dotted(words(evidence.kind), evidence.reproducibility, provenance.commit?.slice(0, 8), provenance.target)} ·{" "}
        <Ago at={evidence.observedAt} />
      </p>
      {run.artifacts
        ?.filter(({ id }) => evidence.artifactIds?.includes(id))
        .map((artifact) => (
          <ArtifactPreview key={artifact.id} artifact={artifact} brief />
        ))}
    </div>
  );
}

function Opened({ criterion, work }: { criterion: Criterion; work: Work }) {
  const { evaluator, waiver, approval } = criterion;
  const code = (text?: string) =>
    text && !criterion.statement.includes(`\`${text}\``) && <code className="code">{text}</code>;
  const about = (work.run.evidence ?? []).filter(
    (e) => e.criterionId === criterion.id || criterion.evidenceIds?.includes(e.id),
  );
  const latest = about.findLast(({ id }) => criterion.evidenceIds?.includes(id));
  const others = about.filter((evidence) => evidence !== latest).reverse();
  const show = (evidence: Schema<"Evidence">) => <Evidence key={evidence.id} evidence={evidence} run={work.run} />;
  return (
    <div className="space-y-3 px-3 pb-3 md:pl-10 *:empty:hidden">
      <Facts
        facts={{
          Runs: code(evaluator.command),
          Reads: code(evaluator.file ?? evaluator.artifact ?? evaluator.url),
          Requires: evaluator.type !== "command" && code(criterion.passCondition),
          Rubric: evaluator.rubric !== criterion.statement && evaluator.rubric,
          Accepted: approval && `by ${approval.by}: ${approval.reason}`,
          Waived: waiver && `by ${waiver.by}, until ${moment(waiver.expiresAt)}: ${waiver.reason}`,
        }}
      />
      {about.length === 0 && <p className="text-soft">There is no evidence yet.</p>}
      {latest && show(latest)}
      {others.length > 0 && <Disclosure summary={`Other evidence (${others.length})`}>{others.map(show)}</Disclosure>}
      {work.kind === "goals" && !isOver(work) && !isMet(criterion) && (
        <Button onPress={() => openDialog(<Waive goal={work.id} criterion={criterion} />)}>Waive…</Button>
      )}
    </div>
  );
}

function Entry({ criterion, work, startsOpen }: { criterion: Criterion; work: Work; startsOpen: boolean }) {
  const [chosen, setOpen] = useState<boolean>();
  const open = chosen ?? startsOpen;
  const judgement = judgementOf(criterion);
  return (
    <li>
      <button
        type="button"
        aria-expanded={open}
        className="flex w-full items-start gap-3 px-3 py-2.5 text-left hover:bg-hover"
        onClick={() => setOpen(!open)}
      >
        <StatusIcon status={criterion.status} className="mt-0.5" />
        <span className="min-w-0 flex-1">
          <span className="mr-2 font-medium">
            <Ticked>{criterion.statement}</Ticked>
          </span>
          {judgement && <Badge tone="warn">{judgement}</Badge>}
          {criterion.summary && (
            <span className="block text-soft">
              <Ticked>{capital(criterion.summary)}</Ticked>
            </span>
          )}
        </span>
        <ChevronRight className={`mt-0.5 text-soft transition-transform ${open ? "rotate-90" : ""}`} />
      </button>
      {open && <Opened criterion={criterion} work={work} />}
    </li>
  );
}

export function Criteria({ work }: { work: Work }) {
  const criteria = work.run.criteria ?? [];
  if (criteria.length === 0) return null;
  const first =
    criteria.find(({ status }) => status === "failed") ?? criteria.find(({ status }) => status === "passed");
  return (
    <Section
      title="Criteria"
      actions={<span className="text-soft">{`${criteria.filter(isMet).length} of ${criteria.length} met`}</span>}
    >
      <List>
        {criteria.map((criterion) => (
          <Entry key={criterion.id} criterion={criterion} work={work} startsOpen={criterion === first} />
        ))}
      </List>
    </Section>
  );
}
