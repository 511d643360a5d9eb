import { percent } from "~/lib/format";

type Stats = { tasks: number; succeeded: number; failed: number; spendUsd: number };

export const useStats = (_project: string) => new Map<string, Stats>();

export function successOf(stats?: Stats) {
  const ended = stats ? stats.succeeded + stats.failed : 0;
  return stats && ended > 0 ? percent(stats.succeeded / ended) : undefined;
}
