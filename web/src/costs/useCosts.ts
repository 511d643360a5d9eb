import { type Schema, useApi } from "~/api/client";
import { percent } from "~/lib/format";

export const useCosts = (project: string, days = 30) =>
  useApi("get", "/costs", { params: { query: { project, days } } });

export type Record = Pick<Schema<"Tally">, "attempts" | "succeeded" | "failed" | "spendUsd">;

/** recordOf adds up the profiles of one agent. */
export function recordOf(costs: Schema<"Costs"> | undefined, agent: string): Record {
  const profiles = (costs?.profiles ?? []).filter((profile) => profile.agent === agent);
  const sum = (key: keyof Record) => profiles.reduce((total, profile) => total + profile[key], 0);
  return { attempts: sum("attempts"), succeeded: sum("succeeded"), failed: sum("failed"), spendUsd: sum("spendUsd") };
}

export const successOf = ({ succeeded, failed }: Record) =>
  succeeded + failed > 0 ? percent(succeeded / (succeeded + failed)) : undefined;
