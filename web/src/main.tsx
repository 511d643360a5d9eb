import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache";
import { apiQuery } from "./api/client";
import { router } from "./shell/router";
import "./theme.css";

// The shell needs these, and they can come while the first screen's code does.
if (location.pathname !== "/signin") {
  void cache.prefetchQuery(apiQuery("get", "/session"));
  void cache.prefetchQuery(apiQuery("get", "/projects"));
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <RouterProvider router={router} />
  </QueryClientProvider>,
);

// Browsers offer no service worker over plain HTTP, other than on localhost. The app works without one.
if (import.meta.env.PROD) navigator.serviceWorker?.register("/sw.js").catch(console.warn);
