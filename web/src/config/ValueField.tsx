import { Plus, Trash2, X } from "lucide-react";
import { createContext, type ReactNode, use, useState } from "react";
import { lines, numberOf, words } from "~/lib/format";
import { Button } from "~/ui/Button";
import { Checkbox, Select, TextArea, TextField } from "~/ui/Fields";
import { Disclosure } from "~/ui/Page";
import { cx } from "~/ui/tone";
import type { Shape } from "./schema";

/** Hints say what a schema cannot. Each is found by a path of keys such as "repos.id", or else by its last key. */
export type Hints = {
  labels?: Record<string, string>;
  /** For keys that the schema does not describe. */
  notes?: Record<string, string>;
  suggestions?: Record<string, string[] | undefined>;

  /** The keys that come first, in this order. Given for the top level, it folds the others away unless they are set. */
  first?: string[];
  /** Keys that belong side by side, at any level, and so are not left in the order of the alphabet. */
  together?: string[];
};

export const HintsContext = createContext<Hints>({});

type Props = {
  shape: Shape;
  path: string[];
  label: string;
  value: unknown;
  onChange: (value: unknown) => void;
  required?: boolean;
  /** It has no frame or name around it, and shows all of its keys. */
  bare?: boolean;
};
type Of<Is extends Shape["is"]> = Props & { shape: Extract<Shape, { is: Is }> };
type Fields = Record<string, unknown>;

const prose = /^(prompt|body|foundationalPrompt|rubric|objective)$/;
const shell = /^(command|setup|run|ready|filter|pass)$/;
const verbatim = /url|path|cron|mount|host|^to$|^api$|^repo$/i;
const leading = ["id", "name", "path", "url", "to", "run", "type", "cost", "agent", "model"];

function useHint<Value>(pick: (hints: Hints) => Record<string, Value> | undefined, path: string[]) {
  const hints = pick(use(HintsContext));
  return hints?.[path.join(".")] ?? hints?.[path.at(-1) ?? ""];
}

function Group({ label, hint, children }: { label: string; hint?: string; children: ReactNode }) {
  return (
    <fieldset className="min-w-0 space-y-2">
      <legend className={cx("font-medium", hint ? "mb-0" : "mb-1.5")}>{label}</legend>
      {hint && <p className="text-soft text-xs">{hint}</p>}
      {children}
    </fieldset>
  );
}

function Scalar({ shape, path, label, value, onChange, required }: Props) {
  const key = path.at(-1) ?? "";
  const suggestions = useHint((hints) => hints.suggestions, path);

  const common = {
    label,
    required,
    hint: shape.description,
    value: String(value ?? ""),
    onChange: (text: string) => onChange(text || undefined),
  };
  if (shape.is === "choice") return <Select {...common} options={[["", "Default"], ...shape.choices]} />;
  if (shape.is === "flag") {
    // A flag that is on by default has to be written when it is turned off.
    const usual = /Default: true/.test(shape.description ?? "");
    return (
      <Checkbox
        label={label}
        hint={shape.description}
        value={Boolean(value ?? usual)}
        onChange={(on) => onChange(on === usual ? undefined : on)}
      />
    );
  }
  if (shape.is === "number")
    return <TextField {...common} type="number" step="any" onChange={(text) => onChange(numberOf(text))} />;
  if (prose.test(key) || shell.test(key))
    return <TextArea {...common} code={shell.test(key)} rows={prose.test(key) ? 4 : 1} />;
  return <TextField {...common} code={verbatim.test(key)} suggestions={suggestions} />;
}

/** Tags edits a list of words. What is typed joins it on Enter, and on leaving the field. */
function Tags({ shape, path, label, value, onChange }: Of<"list">) {
  const [typed, setTyped] = useState("");
  const items = ((value ?? []) as unknown[]).map(String);
  const suggestions = useHint((hints) => hints.suggestions, path)?.filter((name) => !items.includes(name));
  // A policy's list that is left out sets no limit, so removing its last entry must not leave it out.
  const limits = path.at(-2) === "policy" && path.at(-1) !== "deny";
  const set = (next: string[]) =>
    onChange(next.length > 0 || (limits && items.length > 0) ? [...new Set(next)] : undefined);
  const add = () => {
    if (typed.trim()) set([...items, ...lines(typed)]);
    setTyped("");
  };
  const item = shape.of();
  if (item.is === "choice") {
    return (
      <Group label={label} hint={shape.description}>
        <div className="flex flex-wrap gap-x-4">
          {item.choices.map((choice) => (
            <Checkbox
              key={choice}
              label={choice}
              value={items.includes(choice)}
              onChange={(on) => set(on ? [...items, choice] : items.filter((other) => other !== choice))}
            />
          ))}
        </div>
      </Group>
    );
  }
  const empty = limits && Array.isArray(value) && items.length === 0;
  return (
    <div className="min-w-0 space-y-1.5">
      <TextField
        {...{ label, suggestions }}
        hint={shape.description}
        placeholder={limits && !value ? "No limit" : "Type one, and press Enter"}
        value={typed}
        onChange={setTyped}
        onBlur={add}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || !typed) return;
          event.preventDefault();
          event.stopPropagation();
          add();
        }}
      />
      <ul className="flex flex-wrap gap-1.5 empty:hidden">
        {(empty ? ["nothing is allowed"] : items).map((name) => (
          <li key={name} className="flex min-w-0 items-center rounded-md border bg-sunken pl-2">
            <span className={cx("wrap-anywhere", empty && "italic")}>{name}</span>
            <button
              type="button"
              aria-label={`Remove ${name}`}
              className="p-1.5 text-soft hover:text-ink"
              onClick={() => set(items.filter((other) => other !== name))}
            >
              <X className="size-3" />
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}

type Item = { key: number; name: string; value: unknown };

let made = 0;

/** Repeated edits a list of records, or a map. Its rows keep their identity while they are renamed or removed. */
function Repeated({ shape, path, label, value, onChange }: Of<"list" | "map">) {
  const [items, setItems] = useState<Item[]>(() =>
    Object.entries(value ?? {}).map(([name, value]) => ({ key: made++, name, value })),
  );
  const set = (next: Item[]) => {
    setItems(next);
    onChange(
      next.length === 0
        ? undefined
        : shape.is === "map"
          ? Object.fromEntries(next.map(({ name, value }) => [name, value ?? ""]))
          : next.map((item) => item.value),
    );
  };
  const inner = shape.of();
  return (
    <Group label={label} hint={shape.description}>
      {items.map((item, index) => {
        const change = (some: Partial<Item>) => set(items.with(index, { ...item, ...some }));
        const edited = {
          path,
          value: item.value,
          onChange: (value: unknown) => change({ value: value ?? (inner.is === "record" ? {} : undefined) }),
        };
        return (
          <div key={item.key} className="flex items-start gap-2 rounded-lg border bg-sunken p-3 pr-1.5">
            <div className={cx("grid min-w-0 flex-1 gap-3", inner.is !== "record" && "md:grid-cols-2")}>
              {shape.is === "map" && (
                <TextField label="Name" required code value={item.name} onChange={(name) => change({ name })} />
              )}
              {inner.is === "record" ? (
                <RecordFields {...edited} shape={inner} />
              ) : (
                <ValueField {...edited} shape={inner} label="Value" />
              )}
            </div>
            <Button
              look="quiet"
              icon={Trash2}
              aria-label={`Remove ${index + 1} of ${label}`}
              onPress={() => set(items.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <Button
        icon={Plus}
        aria-label={`Add to ${label}`}
        onPress={() => set([...items, { key: made++, name: "", value: inner.is === "record" ? {} : undefined }])}
      >
        Add
      </Button>
    </Group>
  );
}

function Keyed({ path, ...props }: Omit<Props, "label">) {
  const key = path.at(-1) ?? "";
  const label =
    useHint((hints) => hints.labels, path) ??
    words(key).replace(/\b(url|id|api|mcp|usd|hmac)\b/gi, (short) => short.toUpperCase());
  const note = useHint((hints) => hints.notes, path);
  const shape = { ...props.shape, description: props.shape.description ?? note };
  const wide =
    ["map", "record", "flag"].includes(shape.is) ||
    (shape.is === "list" && shape.of().is === "record") ||
    prose.test(key) ||
    shell.test(key) ||
    /description|url/.test(key);
  return (
    <div className={cx("min-w-0", wide && "col-span-full")}>
      <ValueField {...props} {...{ shape, path, label }} />
    </div>
  );
}

/** RecordFields edits an object's keys, and keeps any that its schema does not know. */
function RecordFields({ shape, path, value, onChange, bare }: Omit<Of<"record">, "label">) {
  const hints = use(HintsContext);
  const fields = (value ?? {}) as Fields;
  const [setAtFirst] = useState(Object.keys(fields));
  const top = path.length === 0 ? hints.first : undefined;
  const keys = [
    ...new Set([...(top ?? leading), ...shape.required, ...(hints.together ?? []), ...Object.keys(shape.fields)]),
  ].filter((key) => key in shape.fields);
  const folds = top ?? (keys.length > 5 && !bare ? leading : undefined);
  const { shown = [], folded = [] } = Object.groupBy(keys, (key) =>
    !folds || [...folds, ...shape.required, ...setAtFirst].includes(key) ? "shown" : "folded",
  );
  const set = (key: string, next: unknown) => {
    const kept = Object.entries({ ...fields, [key]: next }).filter(([, value]) => value !== undefined);
    onChange(kept.length > 0 ? Object.fromEntries(kept) : undefined);
  };
  const grid = (some: string[]) =>
    some.length > 0 && (
      <div className="grid gap-4 md:grid-cols-2">
        {some.map((key) => (
          <Keyed
            key={key}
            shape={(shape.fields[key] as () => Shape)()}
            path={[...path, key]}
            required={shape.required.includes(key) && (path.length === 0 || value !== undefined)}
            value={fields[key]}
            onChange={(next) => set(key, next)}
          />
        ))}
      </div>
    );
  return (
    <div className="space-y-3">
      {grid(shown)}
      {folded.length > 0 && <Disclosure summary="More settings">{grid(folded)}</Disclosure>}
    </div>
  );
}

/** ValueField is a form for any value that a schema describes. What is left empty is undefined, and so is left out. */
export function ValueField(props: Props) {
  const { shape, label, path } = props;
  if (shape.is === "record") {
    if (path.length === 0 || props.bare) return <RecordFields {...props} shape={shape} />;
    return (
      <Group label={label} hint={shape.description}>
        <div className="border-l-2 pl-3">
          <RecordFields {...props} shape={shape} />
        </div>
      </Group>
    );
  }
  if (shape.is !== "list" && shape.is !== "map") return <Scalar {...props} />;
  return shape.is === "list" && shape.of().is !== "record" ? (
    <Tags {...props} shape={shape} />
  ) : (
    <Repeated {...props} shape={shape} />
  );
}
