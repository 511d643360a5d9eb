import { keepPreviousData } from "@tanstack/react-query";
import { Problem, type Schema, useApi } from "~/api/client";
import { cronInWords } from "~/lib/cron";
import { moment, sentence } from "~/lib/format";
import { Columns, Select, TextField } from "~/ui/Fields";

export type When = { when: string; at: string; cron: string; timezone: string };

const localTime = (at: string) =>
  new Date(Date.parse(at) - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export const whenOf = (schedule?: Schema<"Schedule">, otherwise = "now"): When => ({
  when: schedule?.cron ? "cron" : schedule?.runAt ? "at" : otherwise,
  at: schedule?.runAt ? localTime(schedule.runAt) : "",
  cron: schedule?.cron ?? "0 9 * * 1",
  timezone: schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
});

export const scheduleOf = ({ when, at, cron, timezone }: When): Schema<"Schedule"> | undefined =>
  when === "cron" ? { cron, timezone } : when === "at" && at ? { runAt: new Date(at).toISOString() } : undefined;

function Upcoming({ cron, timezone }: { cron: string; timezone?: string }) {
  const { data, error } = useApi(
    "get",
    "/schedules/preview",
    { params: { query: { cron, timezone, limit: 3 } } },
    { enabled: !!cron, placeholderData: keepPreviousData },
  );
  if (error instanceof Problem) return <p className="text-bad text-xs">{sentence(error.message)}</p>;
  return (
    <p className="text-soft text-xs">
      {data?.items && `${cronInWords(cron)}. Next, in your time: ${data.items.map(moment).join(" · ")}`}
    </p>
  );
}

const whens = { now: "Now", draft: "When I start it", at: "At a time", cron: "On a schedule" };

export function ScheduleFields({
  value,
  onChange,
  later,
}: {
  value: When;
  onChange: (when: When) => void;
  /** Leaves out "now". */
  later?: boolean;
}) {
  const field = (name: keyof When) => ({
    value: value[name],
    onChange: (text: string) => onChange({ ...value, [name]: text }),
  });
  return (
    <div className="space-y-1.5">
      <Columns>
        <Select label="Run" options={Object.entries(whens).slice(later ? 1 : 0)} {...field("when")} />
        {value.when === "at" && <TextField label="Time" type="datetime-local" required {...field("at")} />}
        {value.when === "cron" && (
          <>
            <TextField label="Cron line" required code {...field("cron")} />
            <TextField
              label="Time zone"
              required
              suggestions={Intl.supportedValuesOf("timeZone")}
              {...field("timezone")}
            />
          </>
        )}
      </Columns>
      {value.when === "cron" && <Upcoming cron={value.cron} timezone={value.timezone} />}
    </div>
  );
}
