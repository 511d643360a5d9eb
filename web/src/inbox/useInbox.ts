import { api, type Schema } from "~/api/client";
import { usePages } from "~/api/usePages";

export type Item = Schema<"InboxItem">;
export type Shelf = "open" | "answered" | "closed";

export const useInbox = (status: Shelf) =>
  usePages("/inbox", { status }, (cursor) => api.GET("/inbox", { params: { query: { status, cursor, limit: 200 } } }));

const severities = ["critical", "high", "moderate", "low"];

export const byUrgency = (items: Item[]) =>
  items.toSorted(
    (a, b) =>
      severities.indexOf(a.severity) - severities.indexOf(b.severity) || Date.parse(a.dueAt) - Date.parse(b.dueAt),
  );
