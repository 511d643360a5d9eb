import { useState } from "react";
import type { Schema } from "~/api/client";

export type Comment = Schema<"LineComment">;
export type Spot = Omit<Comment, "text">;

export const keyOf = ({ repo, path, side, line }: Spot) => JSON.stringify([repo, path, side, line]);

/** useComments keeps a review's unsent comments in this tab, through a reload too. */
export function useComments(review: string) {
  const key = `review ${review}`;
  const [all, setAll] = useState<Comment[]>(() => JSON.parse(sessionStorage.getItem(key) ?? "[]"));
  const keep = (comments: Comment[]) => {
    sessionStorage.setItem(key, JSON.stringify(comments));
    setAll(comments);
  };
  return {
    all,
    at: (spot: Spot) => all.find((comment) => keyOf(comment) === keyOf(spot))?.text,
    /** Empty text removes the comment. */
    put: (spot: Spot, text: string) =>
      keep([...all.filter((comment) => keyOf(comment) !== keyOf(spot)), ...(text.trim() ? [{ ...spot, text }] : [])]),
    clear: () => keep([]),
  };
}

export type Comments = ReturnType<typeof useComments>;
