import { useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useLayoutEffect, useMemo, useRef } from "react";
import { EventRow } from "./EventRow";
import type { EventWindow } from "./EventWindow";
import { dataOf, type Event } from "./events";

/** How near to either end, in rows, the next page is read. */
const margin = 20;

type Props = {
  log: EventWindow;
  events: Event[];
  names: Map<string, string>;
  /** The end is a playhead, and scrolling does not read past it. */
  replaying: boolean;
  /** The list returns to its end whenever this changes. */
  jumps: number;
  onAway: (away: boolean) => void;
};

export function EventList({ log, events, names, replaying, jumps, onAway }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const { hasLater, events: held } = log.state.use();
  const list = useVirtualizer({
    count: events.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => events[index]?.seq ?? 0, [events]),
    estimateSize: () => 32,
    overscan: 10,
    paddingStart: 8,
    paddingEnd: 16,
    anchorTo: "end",
    followOnAppend: replaying || !hasLater,
    scrollEndThreshold: 48,
  });
  const tools = useMemo(
    () =>
      new Map(
        events.filter(({ type }) => type === "agent.toolCall").map((event) => [dataOf(event).id, dataOf(event).tool]),
      ),
    [events],
  );
  const rows = list.getVirtualItems();
  const nearStart = (rows[0]?.index ?? 0) < margin;
  const nearEnd = (rows.at(-1)?.index ?? 0) >= events.length - margin;
  const away = !list.isAtEnd();

  // biome-ignore lint/correctness/useExhaustiveDependencies: jumps is the request to scroll
  useLayoutEffect(() => {
    log.atEnd = () => list.isAtEnd();
    list.scrollToEnd();
  }, [log, list, jumps]);
  useEffect(() => onAway(away), [away, onAway]);
  useEffect(() => {
    if (!held || (nearStart && nearEnd && held.length > 1000)) return;
    // After the scroll position has settled, which a page that was just added has yet to move.
    const settled = setTimeout(
      () => (nearStart && log.state.get().hasEarlier ? log.earlier() : nearEnd && !replaying && log.later()),
      80,
    );
    return () => clearTimeout(settled);
  }, [log, held, nearStart, nearEnd, replaying]);

  return (
    <div
      ref={scroller}
      role="log"
      aria-live="off"
      aria-label="Events"
      tabIndex={0}
      className="min-h-0 flex-1 overflow-y-auto overscroll-contain [overflow-anchor:none]"
    >
      <div className="relative" style={{ height: list.getTotalSize() }}>
        {rows.map(({ key, index, start }) => {
          const event = events[index] as Event;
          const switched =
            event.attemptId && events[index - 1]?.attemptId && event.attemptId !== events[index - 1]?.attemptId;
          return (
            <div
              key={key}
              ref={list.measureElement}
              data-index={index}
              data-seq={event.seq}
              className="absolute inset-x-0 top-0"
              style={{ transform: `translateY(${start}px)` }}
            >
              <EventRow
                event={event}
                tool={tools.get(dataOf(event).id)}
                from={switched ? names.get(event.attemptId ?? "") : undefined}
              />
            </div>
          );
        })}
      </div>
    </div>
  );
}
