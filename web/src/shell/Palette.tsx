import { keepPreviousData } from "@tanstack/react-query";
import { Box, Plus, Search, Settings, SunMoon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Autocomplete, Dialog, Input, Menu, MenuItem, TextField } from "react-aria-components";
import { useApi } from "~/api/client";
import { useGo } from "~/lib/url";
import { sections } from "~/settings/sections";
import { closeDialog, Overlay } from "~/ui/Dialog";
import { menuItem } from "~/ui/OpenMenu";
import { StatusIcon } from "~/ui/Status";
import { useProject, useProjects } from "./project";
import { placesIn } from "./screens";
import { setTheme, themes } from "./theme";

type Entry = { id: string; label: string; kind: string; icon: ReactNode; run: () => void };

function useEntries(typed: string): Entry[] {
  const [go, project] = [useGo(), useProject()];
  const projects = useProjects().data?.items ?? [];
  const query = { q: typed, limit: 6 };
  const searching = { enabled: !!typed, placeholderData: keepPreviousData };
  const goals = useApi("get", "/goals", { params: { query } }, searching).data?.items ?? [];
  const tasks =
    useApi("get", "/projects/{project}/tasks", { params: { path: { project }, query } }, searching).data?.items ?? [];
  const link = (href: string, label: string, kind: string, icon: ReactNode) => ({
    id: `${kind} ${href}`,
    label,
    kind,
    icon,
    run: () => go(href),
  });
  const commands = [
    link(`/p/${project}/goals/new`, "New goal", "Create", <Plus />),
    link(`/p/${project}/board?new=task`, "New task", "Create", <Plus />),
    ...placesIn(project).map(({ href, label, icon: Icon }) => link(href, label, "Go to", <Icon />)),
    ...projects.map(({ slug, name }) => link(`/p/${slug}/overview`, name, "Project", <Box />)),
    ...sections.map(({ id, label }) => link(`/p/${project}/settings/${id}`, label, "Settings", <Settings />)),
    ...Object.entries(themes).map(([id, label]) => ({
      id,
      label,
      kind: "Theme",
      icon: <SunMoon />,
      run: () => setTheme(id),
    })),
  ];
  const terms = typed.toLowerCase().split(/\s+/);
  const found = [
    ...goals.map((goal) => link(`/goals/${goal.id}`, goal.title, "Goal", <StatusIcon status={goal.status} />)),
    ...tasks
      .filter((task) => !task.goalId)
      .map((task) => link(`/tasks/${task.id}`, task.name, "Task", <StatusIcon status={task.status} />)),
  ];
  return [
    ...commands.filter(({ label, kind }) => terms.every((term) => `${kind} ${label}`.toLowerCase().includes(term))),
    ...(typed ? found : []),
  ];
}

export default function Palette() {
  const [typed, setTyped] = useState("");
  const entries = useEntries(typed.trim());
  return (
    <Overlay dismissable>
      <Dialog aria-label="Command palette" className="outline-none">
        <Autocomplete inputValue={typed} onInputChange={setTyped}>
          <TextField aria-label="Search" autoFocus className="flex items-center gap-2.5 border-b px-3.5">
            <Search className="text-soft" />
            <Input
              placeholder="Search goals, tasks and screens"
              className="h-12 w-full text-base outline-none placeholder:text-soft md:text-sm"
            />
          </TextField>
          <Menu
            aria-label="Results"
            items={entries}
            className="h-80 overflow-y-auto p-1.5"
            renderEmptyState={() => <p className="p-6 text-center text-soft">Nothing matches.</p>}
          >
            {({ label, kind, icon, run }) => (
              <MenuItem
                textValue={label}
                className={menuItem}
                onAction={() => {
                  closeDialog();
                  run();
                }}
              >
                <span className="text-soft">{icon}</span>
                <span className="truncate">{label}</span>
                <span className="ml-auto shrink-0 text-soft text-xs">{kind}</span>
              </MenuItem>
            )}
          </Menu>
        </Autocomplete>
      </Dialog>
    </Overlay>
  );
}
