import { QueryCache, QueryClient } from "@tanstack/react-query";
import { hasStatus, Problem } from "./client";

/** toSignIn reloads the page, so that nothing of the ended session stays in memory. */
function toSignIn() {
  if (location.pathname === "/signin") return;
  location.replace(`/signin?${new URLSearchParams({ next: location.pathname + location.search })}`);
}

export const cache = new QueryClient({
  queryCache: new QueryCache({ onError: (error) => hasStatus(error, 401) && toSignIn() }),
  defaultOptions: {
    queries: {
      staleTime: 2000,
      networkMode: "always",
      refetchOnReconnect: true,
      retry: (failures, error) => failures < 1 && error instanceof Problem && error.status === 0,
    },
    // A decision made offline must fail now, and not be sent unseen an hour later.
    mutations: { networkMode: "always" },
  },
});
