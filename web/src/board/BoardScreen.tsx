import { Plus } from "lucide-react";
import { type DropItem, GridList, useDragAndDrop } from "react-aria-components";
import { api, byId } from "~/api/client";
import { useAction } from "~/api/useAction";
import { usePages } from "~/api/usePages";
import { useGo, useQueryParam } from "~/lib/url";
import { useKeys } from "~/lib/useKeys";
import { useProject } from "~/shell/project";
import { Button } from "~/ui/Button";
import { Page } from "~/ui/Page";
import { Loaded, More } from "~/ui/States";
import { lookOf, StatusIcon } from "~/ui/Status";
import { Filter, SearchBox } from "~/ui/Tabs";
import { Card, type Change, type Column, columns } from "./Card";
import { NewTask } from "./NewTask";

/** A card's column is in its type, so that a column refuses its own cards. */
const typeOf = (column: Column) => `application/x-agentos-${column}`;

type LaneProps = { project: string; status: Column; q: string; archived: boolean; change: Change };

function Lane({ project, change, ...query }: LaneProps) {
  const go = useGo();
  const { status } = query;
  const cards = usePages("/tasks", { project, ...query }, (cursor) =>
    api.GET("/projects/{project}/tasks", { params: { path: { project }, query: { ...query, cursor } } }),
  );
  const drop = async ([item]: DropItem[]) => {
    if (item?.kind === "text") change({ id: await item.getText("text/plain"), body: { status } });
  };
  const { dragAndDropHooks } = useDragAndDrop({
    getItems: (ids) => [...ids].map((id) => ({ "text/plain": String(id), [typeOf(status)]: "card" })),
    acceptedDragTypes: columns.filter((column) => column !== status).map(typeOf),
    getDropOperation: () => "move",
    onRootDrop: ({ items }) => drop(items),
  });
  const { label } = lookOf(status);
  return (
    <section className="flex min-w-[82vw] flex-1 basis-0 snap-center flex-col rounded-xl bg-sunken md:min-w-60">
      <h2 className="flex items-center gap-2 px-3 pt-2.5 pb-1 font-medium">
        <span aria-hidden>
          <StatusIcon status={status} />
        </span>
        {label}
        <span className="font-normal text-soft tabular-nums">
          {cards.data && `${cards.data.length}${cards.hasNextPage ? "+" : ""}`}
        </span>
      </h2>
      <Loaded query={cards}>
        {(tasks) => (
          <GridList
            aria-label={label}
            items={tasks}
            dragAndDropHooks={dragAndDropHooks}
            onAction={(id) => go(`/tasks/${id}`)}
            renderEmptyState={() => <p className="p-4 text-center text-soft">No cards</p>}
            className="relative flex min-h-0 flex-1 flex-col gap-1.5 overflow-y-auto rounded-xl p-1.5 -outline-offset-2 outline-accent data-drop-target:bg-accent-tint data-drop-target:outline-2"
          >
            {(task) => <Card task={task} change={change} />}
          </GridList>
        )}
      </Loaded>
      <More query={cards} />
    </section>
  );
}

export default function BoardScreen() {
  const project = useProject();
  const [q, setQ] = useQueryParam("q");
  const [shelf, setShelf] = useQueryParam("shelf");
  const [creating, setCreating] = useQueryParam("new");
  const { mutate: change } = useAction(({ id, body }: Parameters<Change>[0]) =>
    api.PATCH("/tasks/{id}", { ...byId(id), body }),
  );
  useKeys({ c: () => setCreating("task") });
  return (
    <Page
      fixed
      title="Board"
      actions={
        <Button look="primary" icon={Plus} onPress={() => setCreating("task")}>
          New task
        </Button>
      }
      bar={
        <>
          <Filter label="Cards" options={{ "": "Current", archived: "Archived" }} value={shelf} onChange={setShelf} />
          <SearchBox label="Search cards" value={q} onChange={setQ} />
        </>
      }
    >
      <div className="flex min-h-0 flex-1 snap-x snap-mandatory gap-3 overflow-x-auto p-4 md:snap-none md:px-6">
        {columns.map((status) => (
          <Lane key={status} {...{ project, status, q, change }} archived={!!shelf} />
        ))}
      </div>
      {creating && <NewTask project={project} onClose={() => setCreating("")} />}
    </Page>
  );
}
