import { ChevronDown } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import { cx } from "./tone";

type Common<Value> = { label: string; hint?: ReactNode; value: Value; onChange: (value: Value) => void };
type Props<Tag extends "input" | "textarea" | "select", Extra = unknown> = Common<string> & {
  hideLabel?: boolean;
} & Extra &
  Omit<ComponentProps<Tag>, "value" | "onChange">;

type FrameProps = Pick<Props<"input">, "label" | "hint" | "hideLabel" | "className"> & {
  children: (ties: { id: string; "aria-describedby"?: string }) => ReactNode;
};

function Frame({ label, hint, hideLabel, className, children }: FrameProps) {
  const id = useId();
  return (
    <div className={cx("relative flex min-w-0 flex-col gap-1", className)}>
      <label htmlFor={id} className={hideLabel ? "sr-only" : "font-medium"}>
        {label}
      </label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="text-soft text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

const verbatim = { spellCheck: false, autoCapitalize: "off", autoCorrect: "off" } as const;
const monospace = "font-mono md:text-xs";

export function TextField({
  label,
  hint,
  hideLabel,
  className,
  onChange,
  code,
  suggestions,
  ...props
}: Props<"input", { code?: boolean; suggestions?: string[] }>) {
  return (
    <Frame {...{ label, hint, hideLabel, className }}>
      {(ties) => (
        <>
          <input
            autoComplete="off"
            {...ties}
            {...(code && verbatim)}
            {...props}
            list={suggestions && `${ties.id}-list`}
            className={cx("control", code && monospace)}
            onChange={({ target }) => onChange(target.value)}
          />
          {suggestions && (
            <datalist id={`${ties.id}-list`}>
              {suggestions.map((suggestion) => (
                <option key={suggestion} value={suggestion} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Frame>
  );
}

export const MoneyField = (props: Props<"input">) => (
  <TextField type="number" inputMode="decimal" min={0} step="any" {...props} />
);

export function TextArea({
  label,
  hint,
  hideLabel,
  className,
  onChange,
  code,
  rows = 3,
  ...props
}: Props<"textarea", { code?: boolean }>) {
  return (
    <Frame {...{ label, hint, hideLabel, className }}>
      {(ties) => (
        <textarea
          {...ties}
          {...(code && verbatim)}
          {...props}
          style={{ minHeight: `calc(${rows}lh + 0.9rem)` }}
          className={cx(
            "control field-sizing-content max-h-[70dvh] resize-none py-1.5",
            code && `${monospace} md:leading-5`,
          )}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    </Frame>
  );
}

/** Options are values, or pairs of a value and its label. */
export type Options = (string | [string, string])[];

export function Select({
  label,
  hint,
  hideLabel,
  className,
  onChange,
  options,
  ...props
}: Props<"select", { options: Options }>) {
  return (
    <Frame {...{ label, hint, hideLabel, className }}>
      {(ties) => (
        <div className="relative">
          <select
            {...ties}
            {...props}
            className="control appearance-none truncate pr-7"
            onChange={({ target }) => onChange(target.value)}
          >
            {options.map((option) => {
              const [value, name] = typeof option === "string" ? [option, option] : option;
              return (
                <option key={value} value={value}>
                  {name}
                </option>
              );
            })}
          </select>
          <ChevronDown className="pointer-events-none absolute top-1/2 right-2 size-3.5 -translate-y-1/2 text-soft" />
        </div>
      )}
    </Frame>
  );
}

export function Checkbox({ label, hint, value, onChange }: Common<boolean>) {
  return (
    <label className="flex w-fit cursor-pointer items-start gap-2 py-0.5">
      <input
        type="checkbox"
        className="mt-0.5 size-4 shrink-0"
        checked={value}
        onChange={({ target }) => onChange(target.checked)}
      />
      <span>
        {label}
        {hint && <span className="block text-soft text-xs">{hint}</span>}
      </span>
    </label>
  );
}

export type Choice = { value: string; label: ReactNode; detail?: ReactNode };

export function Radios({ label, value, onChange, choices }: Common<string> & { choices: Choice[] }) {
  const name = useId();
  return (
    <fieldset className="min-w-0 space-y-2">
      <legend className="font-semibold">{label}</legend>
      {choices.map((choice) => (
        <label
          key={choice.value}
          className="flex cursor-pointer items-start gap-3 rounded-lg border border-edge bg-raised p-3 hover:bg-hover has-checked:border-accent has-checked:bg-accent-tint"
        >
          <input
            type="radio"
            name={name}
            required
            className="mt-0.5 size-4 shrink-0 appearance-none rounded-full border border-soft outline-offset-2 checked:border-5 checked:border-(--color-solid) checked:bg-white"
            checked={value === choice.value}
            onChange={() => onChange(choice.value)}
          />
          <span className="min-w-0">
            <span className="font-medium">{choice.label}</span>
            {choice.detail && <span className="block text-soft">{choice.detail}</span>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}

/** Columns sets short fields side by side, as many as fit. */
export const Columns = ({ children }: { children: ReactNode }) => (
  <div className="grid grid-cols-[repeat(auto-fit,minmax(9rem,1fr))] gap-4">{children}</div>
);
