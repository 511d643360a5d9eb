import { api, bodyOf, type Schema } from "~/api/client";
import type { operations } from "~/api/schema";

export type Event = Schema<"Event">;

/** Data has the keys that the viewer reads of tool calls, their results, checks and changes of status. */
type Data = {
  id?: string;
  tool?: string;
  input?: Record<string, unknown>;
  failed?: boolean;
  status?: string;
  before?: boolean;
};

/** An event whose payload was too long, or was pruned, has no data. */
export const dataOf = (event: Event) => (event.data ?? {}) as Data;

/** readEvents never asks for the stream that the same route can give. */
export const readEvents = async (
  id: string,
  query: operations["listEvents"]["parameters"]["query"],
  signal?: AbortSignal,
) => (await bodyOf(api.GET("/runs/{id}/events", { params: { path: { id }, query }, signal }))) as Schema<"EventPage">;
