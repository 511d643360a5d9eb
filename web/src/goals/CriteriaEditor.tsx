import { Plus, Trash2 } from "lucide-react";
import type { Schema } from "~/api/client";
import { Button } from "~/ui/Button";
import { Checkbox, Select, TextArea, TextField } from "~/ui/Fields";

type Assertion = Schema<"Assertion">;
type Term = "command" | "file" | "artifact" | "schema" | "url" | "rubric" | "pass";

export type Drafted = Assertion & { key: string };

const types: Record<string, { label: string; terms: Term[] }> = {
  command: { label: "Command passes", terms: ["command"] },
  rubric: { label: "Reviewer agrees", terms: ["rubric"] },
  human: { label: "You accept it", terms: [] },
  ci: { label: "CI is green", terms: [] },
  http: { label: "Address answers", terms: ["url", "command", "pass"] },
  metric: { label: "Metric holds", terms: ["command", "file", "artifact", "pass"] },
  schema: { label: "Fits a schema", terms: ["command", "file", "artifact", "schema"] },
  sarif: { label: "Analyser is clean", terms: ["command", "file", "pass"] },
  artifact: { label: "File exists", terms: ["file", "artifact", "pass"] },
  policy: { label: "Diff meets a rule", terms: ["pass"] },
};

const labels: Record<Term, string> = {
  command: "Command",
  file: "File in the checkout",
  artifact: "Attachment",
  schema: "JSON Schema, or its path",
  url: "URL",
  rubric: "What the reviewer looks for",
  pass: "Condition, in CEL",
};

const termsOf = ({ type = "command" }: Assertion) => types[type]?.terms ?? [];

/** draftOf drops a statement that only repeats the terms, so that the server words it again when they change. */
export function draftOf({ id, statement, evaluator, passCondition, weight }: Schema<"Criterion">): Drafted {
  const derived = statement.startsWith(`\`${evaluator.command}\``) || statement === evaluator.rubric;
  return { key: id, ...evaluator, statement: derived ? "" : statement, pass: passCondition, weight };
}

/** assertionOf keeps only the terms that the criterion's type takes. */
export const assertionOf = (drafted: Drafted): Assertion => ({
  type: drafted.type,
  statement: drafted.statement,
  weight: drafted.weight,
  screenshot: drafted.type === "http" && drafted.screenshot,
  ...Object.fromEntries(termsOf(drafted).map((term) => [term, drafted[term]])),
});

export function CriteriaEditor({ value, onChange }: { value: Drafted[]; onChange: (criteria: Drafted[]) => void }) {
  return (
    <div className="space-y-2">
      {value.map((criterion, index) => {
        const set = (some: Assertion) => onChange(value.with(index, { ...criterion, ...some }));
        return (
          <fieldset
            key={criterion.key}
            aria-label={`Criterion ${index + 1}`}
            className="min-w-0 space-y-2 rounded-lg border bg-sunken p-3"
          >
            <div className="flex flex-wrap items-start gap-2">
              <Select
                label="Judged by"
                hideLabel
                className="max-md:flex-1 md:w-40"
                options={Object.entries(types).map(([type, { label }]) => [type, label])}
                value={criterion.type ?? "command"}
                onChange={(type) => set({ type, pass: undefined })}
              />
              <TextArea
                label="Statement"
                hideLabel
                rows={1}
                placeholder="What holds, in words (optional)"
                className="flex-1 max-md:order-last max-md:basis-full"
                value={criterion.statement ?? ""}
                onChange={(statement) => set({ statement })}
              />
              <Button
                look="quiet"
                icon={Trash2}
                aria-label={`Remove criterion ${index + 1}`}
                onPress={() => onChange(value.toSpliced(index, 1))}
              />
            </div>
            {termsOf(criterion).map((term) => {
              const Field = term === "file" || term === "artifact" || term === "url" ? TextField : TextArea;
              const alone = termsOf(criterion).length === 1;
              return (
                <Field
                  key={term}
                  label={labels[term]}
                  hideLabel={alone}
                  placeholder={alone ? labels[term] : undefined}
                  {...(Field === TextArea && { rows: 1 })}
                  code={term !== "rubric"}
                  value={criterion[term] ?? ""}
                  onChange={(text) => set({ [term]: text })}
                />
              );
            })}
            {criterion.type === "http" && (
              <Checkbox
                label="Keep a screenshot"
                value={!!criterion.screenshot}
                onChange={(screenshot) => set({ screenshot })}
              />
            )}
          </fieldset>
        );
      })}
      <Button icon={Plus} onPress={() => onChange([...value, { key: String(Math.random()), type: "command" }])}>
        Add a criterion
      </Button>
    </div>
  );
}
