import { Archive, Bot, GripVertical, User } from "lucide-react";
import { Button, GridListItem } from "react-aria-components";
import type { Schema } from "~/api/client";
import { useInbox } from "~/inbox/useInbox";
import { sentence } from "~/lib/format";
import { Badge } from "~/ui/Badge";
import { Menu } from "~/ui/Menu";
import { lookOf } from "~/ui/Status";
import { Ticked } from "~/ui/Text";
import { PullBadge } from "~/work/Pull";
import { isMine, Marks } from "./Marks";

export const columns = ["todo", "doing", "review", "done"] as const;

export type Column = (typeof columns)[number];
export type Change = (change: { id: string; body: Schema<"CardChange"> }) => void;

export function Card({ task, change }: { task: Schema<"Task">; change: Change }) {
  const { id, name, status } = task;
  const asks = useInbox("open").data?.some((item) => item.taskId === id);
  const moves = columns.map(
    (column) =>
      column !== status && {
        label: `Move to ${lookOf(column).label}`,
        icon: lookOf(column).icon,
        run: () => change({ id, body: { status: column } }),
      },
  );
  const archive = status === "done" && {
    label: task.archived ? "Restore" : "Archive",
    icon: Archive,
    run: () => change({ id, body: { archived: !task.archived } }),
  };
  return (
    <GridListItem
      id={id}
      textValue={name}
      className="group relative cursor-pointer rounded-lg border bg-raised py-1.5 pr-1 pl-3 shadow-xs hover:border-edge data-dragging:opacity-40"
    >
      <div className="flex items-start">
        <span className="wrap-anywhere my-1.5 line-clamp-3 flex-1 font-medium">{name}</span>
        <Button
          slot="drag"
          aria-label={`Drag ${name}`}
          className="absolute top-3.5 left-0 rounded text-soft opacity-0 group-hover:opacity-100 group-focus-within:opacity-100"
        >
          <GripVertical className="size-3" />
        </Button>
        <Menu label={`Actions for ${name}`} commands={[...moves, archive]} />
      </div>
      {task.cause && (
        <p className="mr-2 mb-2 line-clamp-3 text-soft text-xs">
          <Ticked>{sentence(task.cause)}</Ticked>
        </p>
      )}
      <div className="mr-2 mb-1 flex flex-wrap items-center gap-1.5 text-soft text-xs">
        <span className="flex h-5 items-center gap-1">
          {isMine(task) ? <User className="size-3.5" /> : <Bot className="size-3.5" />}
          {isMine(task) ? "You" : task.agent}
        </span>
        {asks && <Badge tone="warn">Needs you</Badge>}
        <Marks task={task} />
        <PullBadge pull={task.pullRequest} />
      </div>
    </GridListItem>
  );
}
