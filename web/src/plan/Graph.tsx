import dagre from "@dagrejs/dagre";
import { useMemo } from "react";
import type { Schema } from "~/api/client";
import { dotted, money } from "~/lib/format";
import { Link } from "~/ui/Link";
import { StatusIcon } from "~/ui/Status";
import { cx } from "~/ui/tone";
import { statusOf } from "./Steps";

type Task = Schema<"Task">;
type Shape = [id: string, after: string[]][];

// Two fit side by side on a phone.
const card = { width: innerWidth < 768 ? 160 : 212, height: 76 };

function layOut(shape: Shape) {
  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: 16, ranksep: 40, marginx: 8, marginy: 24 });
  for (const [id] of shape) graph.setNode(id, { ...card });
  for (const [id, after] of shape)
    for (const earlier of after) if (graph.hasNode(earlier)) graph.setEdge(earlier, id, {});
  dagre.layout(graph);
  const edges = graph.edges().map((edge) => {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    // An edge that skips a rank goes round its cards by dagre's points.
    const points = [
      { x: from.x, y: from.y + card.height / 2 },
      ...graph.edge(edge).points.slice(2, -2),
      { x: to.x, y: to.y - card.height / 2 - 1 },
    ];
    const curves = points.slice(1).map((end, at) => {
      const start = points[at];
      const middle = (start.y + end.y) / 2;
      return `C${start.x} ${middle} ${end.x} ${middle} ${end.x} ${end.y}`;
    });
    return { from: edge.v, to: edge.w, path: `M${points[0].x} ${points[0].y}${curves.join("")}` };
  });
  const { width, height } = graph.graph();
  return { width, height, edges, placeOf: (id: string) => graph.node(id) };
}

export function Graph({ tasks, critical }: { tasks: Task[]; critical: string[] }) {
  // Statuses change far more often than the shape, and laying out 500 tasks takes a while.
  const shape = JSON.stringify(tasks.map((task) => [task.id, [...(task.dependsOn ?? []), task.parentId]]));
  const { width, height, edges, placeOf } = useMemo(() => layOut(JSON.parse(shape)), [shape]);
  const names = new Map(tasks.map((task) => [task.id, task.name]));
  return (
    <div className="overflow-x-auto rounded-lg border bg-sunken">
      <div className="relative mx-auto" style={{ width, height }}>
        <svg aria-hidden="true" width={width} height={height} className="absolute fill-none stroke-[1.5]">
          {edges.map(({ from, to, path }) => (
            <path
              key={from + to}
              d={path}
              className={critical.includes(from) && critical.includes(to) ? "stroke-solid" : "stroke-edge"}
            />
          ))}
        </svg>
        <ol aria-label="Tasks of the plan">
          {tasks.map((task) => {
            const { x, y } = placeOf(task.id);
            const after = task.dependsOn?.map((id) => names.get(id)).join(", ");
            return (
              <li key={task.id} className="absolute -translate-1/2" style={{ ...card, left: x, top: y }}>
                <Link
                  href={`/tasks/${task.id}`}
                  title={task.description}
                  className={cx(
                    "flex size-full gap-2 rounded-lg border bg-raised px-2.5 py-2 hover:bg-hover",
                    task.status === "doing" ? "border-accent" : "border-edge",
                  )}
                >
                  <StatusIcon status={statusOf(task)} className="mt-0.5" />
                  <span className="flex min-w-0 flex-col justify-between">
                    <span className="line-clamp-2 font-medium">{task.name}</span>
                    <span className="truncate text-soft text-xs">
                      {dotted(task.agent, task.sliceUsd && money(task.sliceUsd))}
                    </span>
                    {after && <span className="sr-only">After {after}</span>}
                  </span>
                </Link>
              </li>
            );
          })}
        </ol>
      </div>
    </div>
  );
}
