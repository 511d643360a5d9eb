const cents = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const fractions = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 4 });
const short = new Intl.NumberFormat("en-US", { notation: "compact" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** money never rounds a real cost down to nothing. */
export const money = (usd: number) =>
  usd > 0 && usd < 0.01 ? fractions.format(Math.max(usd, 0.0001)) : cents.format(usd);
export const compact = (n: number) => short.format(n);
export const percent = (share: number) => `${Math.round(share * 100)}%`;
export const moment = (at: string | number) => dateAndTime.format(new Date(at));
export const clock = (at: string | number) => timeOfDay.format(new Date(at));
export const count = (n: number, one: string, many = `${one}s`) =>
  `${n.toLocaleString("en-US")} ${n === 1 ? one : many}`;
/** dotted sets short facts in one line, without those that are missing. */
export const dotted = (...facts: unknown[]) => facts.flat().filter(Boolean).join(" · ");

/** capital leaves a host, a path or a name with a hyphen as it is. */
export const capital = (text: string) => text.replace(/^[a-z](?=[a-z']*([ ,:]|\.?$))/, (first) => first.toUpperCase());
export const sentence = (text: string) => capital(text) + (/[.!?:]$/.test(text) ? "" : ".");

/** words turns a key such as "allowedHosts" or "revise-plan" into a label. */
export const words = (key: string) =>
  capital(
    key
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .replace(/[-_]/g, " ")
      .toLowerCase(),
  );

export function bytes(size: number) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${Number((size / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB"][power]}`;
}

export function span(millis: number) {
  const seconds = Math.abs(millis) / 1000;
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))}s`;
  if (seconds < 59.5) return `${Math.round(seconds)}s`;
  if (seconds < 3570) return `${Math.round(seconds / 60)}m`;
  if (seconds < 47.5 * 3600) return `${Math.round(seconds / 3600)}h`;
  return `${Math.round(seconds / 86400)}d`;
}

const unitMillis: Record<string, number> = { h: 3600e3, m: 60e3, s: 1e3, ms: 1 };

/** millisOf reads the API's durations, such as "1h30m". */
export const millisOf = (duration: string) =>
  [...duration.matchAll(/([\d.]+)(ms|h|m|s)/g)].reduce(
    (sum, [, n, unit = ""]) => sum + Number(n) * (unitMillis[unit] ?? 0),
    0,
  );

/** duration shortens one of the API's, such as "7.534s". */
export const duration = (text: string) => span(millisOf(text));

/** lines reads a field that holds one item to a line. */
export const lines = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** numberOf reads a number field, which may be left empty. */
export const numberOf = (text: string) => (text.trim() === "" ? undefined : Number(text));
