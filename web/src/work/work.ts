import type { Schema } from "~/api/client";
import { dotted } from "~/lib/format";

/** Work is a goal or a task with its run. Both have the same views and most of the same commands. */
export type Work = {
  kind: "goals" | "tasks";
  id: string;
  standing: Schema<"RunStanding">;
  run: Schema<"RunDetail">;
  /** Set for a task below the run's own. */
  step?: string;
};

export const hrefOf = ({ kind, id }: Work, view = "") => `/${kind}/${id}${view && `/${view}`}`;

export const isOver = ({ run }: Work) => run.status === "completed" || run.status === "cancelled";

const attemptKinds: Record<string, string> = {
  baseline: "Checks on the base",
  check: "Checks on the result",
  merge: "Merge",
  fetch: "Fetch of the base",
  push: "Push to the remote",
  publish: "Update on GitHub",
  delivery: "Delivery to the branch",
};

export function nameOf(attempt: Schema<"Attempt">) {
  if (attempt.kind !== "agent")
    return [attemptKinds[attempt.kind] ?? attempt.kind, attempt.task].filter(Boolean).join(": ");
  if (!attempt.task) return `Attempt ${attempt.number}`;
  return attempt.number === 1 ? attempt.task : `${attempt.task}, attempt ${attempt.number}`;
}

/** attemptNames maps the ids of a run's attempts to what they are called. */
export const attemptNames = (run: Schema<"RunDetail">) =>
  new Map(run.attempts?.map((attempt) => [attempt.id, nameOf(attempt)]));

export const routeIn = (route?: { backend: string; model?: string; target: string }) =>
  dotted(route?.backend, route?.model, route?.target);
