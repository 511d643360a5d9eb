import { Outlet } from "@tanstack/react-router";
import { WifiOff } from "lucide-react";
import { useEffect } from "react";
import { hasStatus, useApi } from "~/api/client";
import { connected, goLive } from "~/api/live";
import { lazily } from "~/lib/lazily";
import { useGo, usePathname, usePathParam } from "~/lib/url";
import { useKeys } from "~/lib/useKeys";
import { closeDialog, DialogOutlet, openDialog } from "~/ui/Dialog";
import { Toasts } from "~/ui/Toasts";
import { Sidebar, TabBar } from "./Navigation";
import { useBelongsTo, useProject, useProjects } from "./project";
import { placesIn } from "./screens";

const Palette = lazily(() => import("./Palette"));
const Shortcuts = lazily(() => import("./Shortcuts"));

const openPalette = () => openDialog(<Palette />);

function moveAmongRows(step: number) {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const at = rows.indexOf(document.activeElement as HTMLElement);
  rows[at < 0 ? 0 : at + step]?.focus();
}

export function Shell() {
  const session = useApi("get", "/session");
  const projects = useProjects();
  const signedIn = !session.isPending && !hasStatus(session.error, 401);
  // A failed query is pending again while it is retried, which must not blank the page.
  const ready = signedIn || (session.isFetched && session.isPending);
  return ready && projects.isFetched ? <Frame /> : null;
}

function Frame() {
  const go = useGo();
  const pathname = usePathname();
  const online = connected.use();
  useBelongsTo(usePathParam("project"));
  useEffect(goLive, []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a dialog belongs to the screen that opened it
  useEffect(() => closeDialog, [pathname]);
  useKeys({
    ...Object.fromEntries(placesIn(useProject()).map((place) => [`g ${place.key}`, () => go(place.href)])),
    "mod+k": openPalette,
    "?": () => openDialog(<Shortcuts />),
    j: () => moveAmongRows(1),
    k: () => moveAmongRows(-1),
  });
  return (
    <>
      <a href="#main" className="fixed -top-20 left-2 z-50 rounded-md border bg-raised px-3 py-2 focus:top-2">
        Skip to content
      </a>
      <Sidebar onSearch={openPalette} />
      <main id="main" className="flex min-h-dvh flex-col pb-(--tab-bar) md:pl-56">
        {!online && (
          <p role="status" className="flex items-center justify-center gap-2 bg-warn-tint px-4 py-1.5 text-warn">
            <WifiOff /> Offline. What you see may be out of date.
          </p>
        )}
        <Outlet />
      </main>
      <TabBar onSearch={openPalette} />
      <DialogOutlet />
      <Toasts />
    </>
  );
}
