import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { bodyOf } from "./client";

type Page<Item> = { items: Item[] | null; next: string };

/** usePages reads a list by cursor. The route names it in the cache, where live updates find it. */
export function usePages<Item>(
  route: string,
  filter: object,
  read: (cursor: string | undefined) => Promise<{ data?: Page<Item> }>,
) {
  return useInfiniteQuery({
    queryKey: ["pages", route, filter],
    queryFn: ({ pageParam }) => bodyOf(read(pageParam)),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next || undefined,
    select: (data) => data.pages.flatMap((page) => page.items ?? []),
    placeholderData: keepPreviousData,
  });
}
