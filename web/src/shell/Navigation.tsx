import { Check, ChevronsUpDown, Menu as MenuIcon, Plus, Search } from "lucide-react";
import { Button, Dialog } from "react-aria-components";
import { useApi } from "~/api/client";
import { useApprovals } from "~/inbox/useApprovals";
import { useInbox } from "~/inbox/useInbox";
import { money } from "~/lib/format";
import { lazily } from "~/lib/lazily";
import { useGo, usePathname } from "~/lib/url";
import { Kbd } from "~/ui/Badge";
import { closeDialog, Overlay, openDialog } from "~/ui/Dialog";
import { Link } from "~/ui/Link";
import { Menu } from "~/ui/Menu";
import { Meter } from "~/ui/Meter";
import { cx } from "~/ui/tone";
import { useProject, useProjects } from "./project";
import { placesIn } from "./screens";

const NewProject = lazily(() => import("~/settings/NewProject"));

type Props = { onSearch: () => void };

function usePlaces() {
  const project = useProject();
  const waiting = (useInbox("open").data?.length ?? 0) + useApprovals().length;
  const here = usePathname()
    .replace(/^\/goals\//, `/p/${project}/goals/`)
    .replace(/^\/proposals\//, `/p/${project}/memory/`)
    .replace(/^\/tasks\//, `/p/${project}/board/`);
  return placesIn(project).map((place) => ({
    ...place,
    current: `${here}/`.startsWith(`${place.href}/`),
    waiting: place.href === "/inbox" ? waiting : 0,
  }));
}

const Waiting = ({ count, className }: { count: number; className: string }) =>
  count > 0 && (
    <span
      className={cx(
        "min-w-4.5 rounded-full bg-solid px-1 text-center font-medium text-[11px] text-white leading-4.5",
        className,
      )}
    >
      {count}
    </span>
  );

const item = "flex h-10 w-full items-center gap-2.5 rounded-md px-2 font-medium hover:bg-hover md:h-7.5";

function ProjectSwitcher() {
  const [go, current] = [useGo(), useProject()];
  const projects = useProjects().data?.items ?? [];
  const screen = /^\/p\/[^/]+\/(?!start)([^/]+)/.exec(usePathname())?.[1] ?? "overview";
  const name = projects.find(({ slug }) => slug === current)?.name ?? current;
  return (
    <Menu
      label="Projects"
      trigger={
        <Button aria-label={`Project: ${name}`} className={cx(item, "md:h-9")}>
          <img src="/icon.svg" alt="" className="-ml-0.5 size-5" />
          <span className="truncate font-semibold">{name}</span>
          <ChevronsUpDown className="ml-auto size-3.5 text-soft" />
        </Button>
      }
      commands={[
        ...projects.map(({ slug, name }) => ({
          label: name.toLowerCase() === slug ? name : `${name} (${slug})`,
          icon: slug === current ? Check : undefined,
          run: () => go(`/p/${slug}/${screen}`),
        })),
        { label: "New project", icon: Plus, run: () => openDialog(<NewProject />) },
      ]}
    />
  );
}

function Contents({ onSearch }: Props) {
  const spend = useApi("get", "/settings/budgets").data;
  const project = useProject();
  const groups = Object.entries(Object.groupBy(usePlaces(), (place) => place.group));
  return (
    <>
      <ProjectSwitcher />
      <button type="button" className={cx(item, "mt-1 text-soft")} onClick={onSearch}>
        <Search /> <span className="mr-auto">Search</span>{" "}
        <Kbd>{/Mac/.test(navigator.userAgent) ? "⌘K" : "Ctrl K"}</Kbd>
      </button>
      {groups.map(([group, places]) => (
        <div key={group} className="max-md:grid max-md:grid-cols-2 md:space-y-px">
          {group !== "home" && <p className="col-span-2 px-2 pt-4 pb-1 text-soft text-xs">{group}</p>}
          {places.map(({ href, label, icon: Icon, current, waiting }) => (
            <Link
              key={href}
              href={href}
              onClick={closeDialog}
              aria-current={current ? "page" : undefined}
              className={cx(item, current ? "bg-hover" : "text-soft hover:text-ink")}
            >
              <Icon /> {label} <Waiting count={waiting} className="ml-auto" />
            </Link>
          ))}
        </div>
      ))}
      {spend && (
        <Link href={`/p/${project}/costs`} className="mt-3 block rounded-md p-2 text-xs hover:bg-hover md:mt-auto">
          <Meter label="Today" used={spend.spentTodayUsd} limit={spend.dailyUsd} format={money} />
        </Link>
      )}
    </>
  );
}

export function Sidebar(props: Props) {
  return (
    <nav
      aria-label="Main"
      className="fixed inset-y-0 left-0 flex w-56 flex-col overflow-y-auto border-r bg-sunken p-2 *:shrink-0 max-md:hidden"
    >
      <Contents {...props} />
    </nav>
  );
}

const tab = "relative flex flex-1 flex-col items-center justify-center gap-0.5 font-medium text-[11px]";

export function TabBar(props: Props) {
  const more = (
    <Overlay dismissable>
      <Dialog aria-label="All screens" className="p-3 outline-none">
        <Contents {...props} />
      </Dialog>
    </Overlay>
  );
  return (
    <nav
      aria-label="Tabs"
      className="fixed inset-x-0 bottom-0 z-30 flex h-(--tab-bar) border-t bg-page pb-[env(safe-area-inset-bottom)] md:hidden"
    >
      {usePlaces()
        .filter((place) => place.tab)
        .map(({ href, label, icon: Icon, current, waiting }) => (
          <Link
            key={href}
            href={href}
            aria-current={current ? "page" : undefined}
            className={cx(tab, current ? "text-accent" : "text-soft")}
          >
            <Icon className="size-5" /> {label} <Waiting count={waiting} className="absolute top-1 left-1/2 ml-1" />
          </Link>
        ))}
      <button type="button" className={cx(tab, "text-soft")} onClick={() => openDialog(more)}>
        <MenuIcon className="size-5" /> More
      </button>
    </nav>
  );
}
