import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache";
import { router } from "./shell/router";
import "./theme.css";

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <RouterProvider router={router} />
  </QueryClientProvider>,
);

// Browsers offer no service worker over plain HTTP, other than on localhost. The app works without one.
if (import.meta.env.PROD) navigator.serviceWorker?.register("/sw.js").catch(console.warn);
