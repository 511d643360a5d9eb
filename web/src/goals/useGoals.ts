import { api } from "~/api/client";
import type { operations } from "~/api/schema";
import { usePages } from "~/api/usePages";

type Filter = NonNullable<operations["listGoals"]["parameters"]["query"]>;

export type Status = Filter["status"];

export function useGoals({ status, ...rest }: Omit<Filter, "status"> & { status: string }) {
  const query = { ...rest, status: (status || undefined) as Status };
  return usePages("/goals", query, (cursor) => api.GET("/goals", { params: { query: { ...query, cursor } } }));
}

export const statusFilters = {
  "": "All",
  active: "Working",
  blocked: "Needs you",
  "awaiting-approval": "To approve",
  paused: "Paused",
  stopped: "Stopped",
  completed: "Completed",
};
