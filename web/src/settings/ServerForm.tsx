import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, base, fetchText, useApi } from "~/api/client";
import { forever, type JsonSchema, type Shape, shapeOf } from "~/config/schema";
import { useProjectHints } from "~/config/useSection";
import { HintsContext, ValueField } from "~/config/ValueField";
import { Form } from "~/ui/Form";
import { Notice } from "~/ui/Notice";
import { Loaded } from "~/ui/States";

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** mergePatch holds only what differs, so that the defaults of all else stay defaults. */
export function mergePatch(before: unknown, after: unknown): unknown {
  if (!isFields(before) || !isFields(after)) return after ?? null;
  const differing = Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  );
  return Object.fromEntries(differing.map((key) => [key, mergePatch(before[key], after[key])]));
}

export const patchSettings = (body: Fields) => api.PATCH("/settings", { body });

/** useApiShape describes one of the API's types. No key of a setting is required, as each has a default. */
export function useApiShape(name: string) {
  return useQuery({
    ...forever,
    queryKey: ["openapi"],
    queryFn: async () =>
      JSON.parse((await fetchText(`${base}/openapi.json`)) ?? "", (key, value) =>
        key === "required" ? undefined : value,
      ).components.schemas as Record<string, JsonSchema>,
    select: (schemas) => shapeOf(schemas[name] ?? {}, schemas) as Extract<Shape, { is: "record" }>,
  });
}

const labels = {
  concurrency: "Sandboxes at a time",
  logDays: "Keep logs for (days)",
  evidenceDays: "Keep evidence for (days)",
  runDays: "Keep the run itself for (days)",
  keepAll: "Keep everything",
  publicUrl: "Public URL",
};

const together = ["memory", "disk", "processes", "output", "idle", "wait", "lifetime", "checkpoint"];

const notes = {
  "sandbox.output": "All that its programs may print.",
  "sandbox.checkpoint": "The time between two checkpoints of an agent at work.",
  "sandbox.idle": "How long an agent may give no sign of life.",
  "sandbox.lifetime": "After this, work goes on in a fresh sandbox.",
  "sandbox.wait": "How long it is kept while its agent waits for you.",
  concurrency: "The rest queue.",
  "policy.routing": "explicit, cheapest-capable, strongest, local-only or privacy-first.",
  publicUrl: "Such as https://agents.example.com.",
  pushHosts: "Push services of your own, which may have private addresses.",
};

/** ServerForm edits config.yml: the keys of one setting, or those settings that `pick` chooses. */
export function ServerForm({
  within,
  label = "",
  pick = (key) => key === within,
}: {
  within?: string;
  label?: string;
  pick?: (key: string) => boolean;
}) {
  const [settings, shape, hints] = [useApi("get", "/settings"), useApiShape("Settings"), useProjectHints()];
  const [edit, setEdit] = useState<{ from: Fields; to: Fields }>();
  return (
    <Loaded query={shape.data ? settings : { ...shape, data: undefined }}>
      {({ values, problem }) => {
        const fields = Object.fromEntries(Object.entries(shape.data?.fields ?? {}).filter(([key]) => pick(key)));
        const shown: Fields = edit?.to ?? values;
        const change = (to: unknown) => setEdit({ from: edit?.from ?? values, to: to as Fields });
        const inner = within && fields[within]?.();
        return (
          <Form
            submit="Save"
            quietUntil={!!edit}
            action={() => patchSettings(mergePatch(edit?.from, edit?.to) as Fields)}
            done="Saved"
            after={() => setEdit(undefined)}
          >
            {problem && (
              <Notice tone="bad" title={`config.yml has a fault, so its last valid values apply: ${problem}`} />
            )}
            <HintsContext value={{ ...hints, notes, together, labels: { ...hints.labels, ...labels } }}>
              {inner ? (
                <ValueField
                  bare
                  shape={inner}
                  path={[within]}
                  label={label}
                  value={shown[within]}
                  onChange={(value) => change({ ...shown, [within]: value })}
                />
              ) : (
                <ValueField
                  bare
                  shape={{ is: "record", fields, required: [] }}
                  path={[]}
                  label=""
                  value={shown}
                  onChange={change}
                />
              )}
            </HintsContext>
          </Form>
        );
      }}
    </Loaded>
  );
}
