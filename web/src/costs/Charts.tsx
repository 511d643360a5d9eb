import { byId, useApi } from "~/api/client";
import { clock, money } from "~/lib/format";
import { cx } from "~/ui/tone";

const axis = "flex justify-between text-soft text-xs tabular-nums";

/** Spend that is far below its cap would be a flat line, so the cap is drawn only once it is within this many times of it. */
const nearCap = 20;

const CapLine = ({ cap, top }: { cap: number; top: number }) =>
  cap <= top ? (
    <div
      className="absolute inset-x-0 border-warn border-t border-dashed text-warn text-xs"
      style={{ top: `${100 - (100 * cap) / top}%` }}
    >
      Cap {money(cap)}
    </div>
  ) : (
    <div className="absolute inset-x-0 top-0 border-t border-dashed text-soft text-xs">{money(top)}</div>
  );

const scaleFor = (highest: number, cap: number) =>
  highest * nearCap >= cap ? Math.max(cap, highest) : highest * 1.3 || 1;

/** SpendChart draws a run's spend over time, against its cap. */
export function SpendChart({ run, tall }: { run: string; tall?: boolean }) {
  const spend = useApi("get", "/runs/{id}/spend", byId(run)).data;
  const points = spend?.points ?? [];
  const [first, last] = [points[0], points.at(-1)];
  if (!spend || !first || !last) return null;
  const top = scaleFor(spend.spentUsd, spend.capUsd);
  const [from, to] = [Date.parse(first.at), Date.parse(last.at)];
  const steps = points.map(
    ({ at, spentUsd }) => `H${2 + (92 * (Date.parse(at) - from)) / (to - from || 1)}V${100 - (100 * spentUsd) / top}`,
  );
  const line = `M0 100${steps.join("")}H100`;
  return (
    <div
      role="img"
      aria-label={`Spend over time: ${money(spend.spentUsd)} of ${money(spend.capUsd)}`}
      className="space-y-1 pt-1"
    >
      <div className={cx("relative border-b", tall ? "h-44" : "h-20")}>
        <svg aria-hidden="true" viewBox="0 0 100 100" preserveAspectRatio="none" className="size-full overflow-visible">
          <path d={`${line}V100Z`} className="fill-solid/12" />
          <path d={line} vectorEffect="non-scaling-stroke" className="fill-none stroke-[1.5] stroke-solid" />
        </svg>
        <CapLine cap={spend.capUsd} top={top} />
      </div>
      <div className={axis}>
        <span>{clock(from)}</span>
        <span>{clock(to)}</span>
      </div>
    </div>
  );
}

const dayName = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

export const useDailySpend = (project: string | undefined, days = 30) =>
  useApi("get", "/spend", { params: { query: { project, days } } });

export const totalOf = (days: { spentUsd: number }[] | null | undefined) =>
  (days ?? []).reduce((sum, day) => sum + day.spentUsd, 0);

/** DailyChart draws each day's spend against the daily cap, of a project or of the whole server. */
export function DailyChart({ project, days: length }: { project?: string; days?: number }) {
  const spend = useDailySpend(project, length).data;
  const days = spend?.days ?? [];
  const top = scaleFor(Math.max(0, ...days.map((day) => day.spentUsd)), spend?.capUsd ?? 1);
  const name = (day?: { day: string }) => day && dayName.format(new Date(day.day));
  return (
    <div
      role="img"
      aria-label={`Spend by day: ${money(totalOf(days))} in ${days.length} days`}
      className="space-y-1 pt-1"
    >
      <div className="relative flex h-32 gap-0.5 border-b">
        {spend && <CapLine cap={spend.capUsd} top={top} />}
        {days.map((day) => (
          <div
            key={day.day}
            title={`${name(day)}: ${money(day.spentUsd)}`}
            className="relative flex flex-1 items-end rounded-t-xs hover:bg-hover"
          >
            <div
              className={cx("min-h-0.5 w-full rounded-t-xs", day.spentUsd > 0 ? "bg-solid" : "bg-line")}
              style={{ height: `${(100 * day.spentUsd) / top}%` }}
            />
          </div>
        ))}
      </div>
      <div className={axis}>
        <span>{name(days[0])}</span>
        <span>Today</span>
      </div>
    </div>
  );
}
