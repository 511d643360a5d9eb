import { cx } from "./tone";

/** Meter shows how much of a limit is used, and warns as it nears. */
export function Meter({
  label,
  used,
  limit,
  format,
}: {
  label: string;
  used: number;
  limit: number;
  format: (n: number) => string;
}) {
  const share = limit > 0 ? Math.min(1, used / limit) : 0;
  return (
    <div className="space-y-1.5">
      <div className="flex justify-between gap-2">
        <span className="text-soft">{label}</span>
        <span className="tabular-nums">
          {format(used)} <span className="text-soft">of {format(limit)}</span>
        </span>
      </div>
      <div aria-hidden className="h-1 overflow-hidden rounded-full bg-line">
        <div
          className={cx(
            "h-full rounded-full",
            used > 0 && "min-w-1",
            share >= 1 ? "bg-bad" : share > 0.8 ? "bg-warn" : "bg-solid",
          )}
          style={{ width: `${share * 100}%` }}
        />
      </div>
    </div>
  );
}

export function Stat({ label, value, note }: { label: string; value: string; note?: string }) {
  return (
    <div className="min-w-0 rounded-lg border bg-raised p-3">
      <p className="truncate text-soft">{label}</p>
      <p className="font-semibold text-xl tabular-nums tracking-tight">{value}</p>
      {note && <p className="text-soft text-xs">{note}</p>}
    </div>
  );
}
