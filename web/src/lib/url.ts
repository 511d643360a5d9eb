import { useParams, useRouter, useRouterState } from "@tanstack/react-router";

/** withQuery leaves out empty values. */
export function withQuery(path: string, query: Record<string, string | undefined>) {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return search.size ? `${path}?${search}` : path;
}

export function useGo() {
  const router = useRouter();
  return (href: string, replace = false) => void router.navigate({ href, replace });
}

export const usePathname = () => useRouterState({ select: (state) => state.location.pathname });

/** usePathParam is empty where the route has no such part. */
export const usePathParam = (name: string): string =>
  useParams({ strict: false, select: (params: Record<string, string>) => params[name] ?? "" });

/** useQueryParam is state that lives in the address. Setting it makes no entry in the history. */
export function useQueryParam(name: string, fallback = "") {
  const router = useRouter();
  const value = useRouterState({ select: (state) => new URLSearchParams(state.location.searchStr).get(name) });
  const set = (next: string) => {
    const { pathname, searchStr } = router.latestLocation;
    const query = { ...Object.fromEntries(new URLSearchParams(searchStr)), [name]: next === fallback ? "" : next };
    void router.navigate({ href: withQuery(pathname, query), replace: true, resetScroll: false, ignoreBlocker: true });
  };
  return [value ?? fallback, set] as const;
}
