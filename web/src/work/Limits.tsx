import { api, byId, type Schema } from "~/api/client";
import { money, numberOf } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { FormDialog } from "~/ui/Dialog";
import { Columns, MoneyField, TextField } from "~/ui/Fields";
import type { Work } from "./work";

export const capsOf = (budget?: Schema<"Budget">) => ({
  cost: String(budget?.costUsd ?? ""),
  time: budget?.time ?? "",
  attempts: String(budget?.attempts ?? ""),
});

type Caps = ReturnType<typeof capsOf>;

export const limitsOf = ({ cost, time, attempts }: Caps) => ({
  budgetUsd: numberOf(cost),
  timeout: time || undefined,
  maxAttempts: numberOf(attempts),
});

/** CapFields shows the defaults in fields that are left empty. */
export function CapFields({
  value,
  onChange,
  defaults,
}: {
  value: Caps;
  onChange: (caps: Caps) => void;
  defaults?: Schema<"Budget">;
}) {
  const field = (name: keyof Caps) => ({
    value: value[name],
    placeholder: capsOf(defaults)[name],
    onChange: (text: string) => onChange({ ...value, [name]: text }),
  });
  return (
    <Columns>
      <MoneyField label="Spend cap ($)" {...field("cost")} />
      <TextField label="Time limit" pattern="([0-9.]+(h|m|s))+" title="Such as 90m or 2h" {...field("time")} />
      <TextField label="Failed attempts" type="number" min={1} {...field("attempts")} />
    </Columns>
  );
}

export function Limits({ work: { kind, id, run } }: { work: Work }) {
  const { values, field } = useDraft({
    caps: capsOf(run.budget),
    tokens: String(run.budget.tokens ?? ""),
    compute: run.budget.compute ?? "",
    outside: String(run.budget.outsideUsd ?? ""),
  });
  const resting = run.status === "stopped" || run.status === "paused";
  const body = {
    ...limitsOf(values.caps),
    maxTokens: numberOf(values.tokens),
    maxCompute: values.compute || undefined,
    outsideBudgetUsd: numberOf(values.outside),
  };
  return (
    <FormDialog
      title={resting ? "Resume" : "Change limits"}
      note={`${money(run.spendUsd)} is spent so far. The limits are totals, and count what is already used.`}
      submit={resting ? "Resume" : "Save"}
      action={async () => void (await api.POST(`/${kind}/{id}/resume`, { ...byId(id), body }))}
    >
      <CapFields {...field("caps")} />
      {!!run.budget.tokens && <TextField label="Token cap" type="number" min={1} {...field("tokens")} />}
      {!!run.budget.compute && <TextField label="Compute time" {...field("compute")} />}
      {!!run.budget.outsideUsd && <MoneyField label="For outside tools ($)" {...field("outside")} />}
    </FormDialog>
  );
}
