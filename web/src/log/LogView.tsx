import { ArrowDown, Pause, Play, ScrollText, SendHorizontal } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { useAction } from "~/api/useAction";
import { useQueryParam } from "~/lib/url";
import { Button } from "~/ui/Button";
import { Checkbox, Select, TextField } from "~/ui/Fields";
import { Failure } from "~/ui/Notice";
import { Toolbar } from "~/ui/Page";
import { Empty, Loaded } from "~/ui/States";
import { sendMessage } from "~/work/Thread";
import { attemptNames, isOver, type Work } from "~/work/work";
import { EventList } from "./EventList";
import { isBookkeeping } from "./EventRow";
import { EventWindow } from "./EventWindow";
import { useReplay } from "./useReplay";

/** Scrubber seeks once the thumb has rested, so that a drag makes one request and not hundreds. */
function Scrubber({ at, last, onSeek }: { at: number; last: number; onSeek: (seq: number) => void }) {
  const [dragged, setDragged] = useState<number>();
  const resting = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(resting.current), []);
  const value = dragged ?? (at || last);
  const drag = (seq: number) => {
    setDragged(seq);
    clearTimeout(resting.current);
    resting.current = window.setTimeout(() => {
      onSeek(seq >= last ? 0 : seq);
      setDragged(undefined);
    }, 120);
  };
  return (
    <>
      <input
        type="range"
        aria-label="Position in the log"
        min={1}
        max={Math.max(1, last)}
        value={value}
        className="h-1 min-w-16 flex-1"
        onChange={({ target }) => drag(target.valueAsNumber)}
      />
      <span className="shrink-0 text-soft text-xs tabular-nums">
        {value.toLocaleString("en-US")} / {last.toLocaleString("en-US")}
      </span>
    </>
  );
}

function Composer({ work }: { work: Work }) {
  const [text, setText] = useState("");
  const send = useAction(() => sendMessage(work, text), { after: () => setText("") });
  return (
    <form
      className="flex items-center gap-2 border-t px-4 py-2 md:px-6"
      onSubmit={(event) => {
        event.preventDefault();
        if (!send.isPending) send.mutate();
      }}
    >
      <TextField
        label="Message the agent"
        hideLabel
        placeholder="Message the agent…"
        required
        className="flex-1"
        value={text}
        onChange={setText}
      />
      <Button type="submit" icon={SendHorizontal} aria-label="Send" isPending={send.isPending} />
    </form>
  );
}

export default function LogView({ work }: { work: Work }) {
  const { id, attempts } = work.run;
  const own = work.step
    ? attempts?.findLast(({ taskId, kind }) => taskId === work.step && kind === "agent")?.id
    : undefined;
  const [chosen, choose] = useQueryParam("attempt", own ?? "all");
  const [everything, setEverything] = useQueryParam("everything");
  const log = useMemo(() => new EventWindow(id, chosen === "all" ? "" : chosen), [id, chosen]);
  const { events, error, last, hasLater } = log.state.use();
  const worthShowing = useMemo(
    () => (events ?? []).filter((event) => everything || !isBookkeeping(event)),
    [events, everything],
  );
  const { at, playing, jumps, seek, toggle } = useReplay(log, worthShowing);
  const shown = useMemo(
    () => (at ? worthShowing.filter((event) => event.seq <= at) : worthShowing),
    [worthShowing, at],
  );
  const names = attemptNames(work.run);
  const [away, setAway] = useState(false);
  return (
    <>
      <Toolbar>
        <Select
          label="Attempt"
          hideLabel
          className="max-md:flex-1 md:w-56"
          options={[["all", "All attempts"], ...names]}
          value={chosen}
          onChange={choose}
        />
        <Checkbox label="Every event" value={!!everything} onChange={(on) => setEverything(on ? "1" : "")} />
        <div className="flex flex-1 items-center gap-2 max-md:basis-full">
          <Button
            look="quiet"
            icon={playing ? Pause : Play}
            aria-label={playing ? "Pause the replay" : "Replay"}
            onPress={toggle}
          />
          <Scrubber at={at} last={Math.max(last, work.run.lastEvent)} onSeek={seek} />
        </div>
      </Toolbar>
      <div className="relative flex min-h-0 flex-1 flex-col">
        <Loaded query={{ data: events, error, refetch: () => seek(at) }}>
          {(held) =>
            held.length === 0 && !at ? (
              <Empty icon={ScrollText} title="No events yet" />
            ) : (
              <EventList
                key={chosen}
                log={log}
                events={shown}
                names={names}
                replaying={!!at}
                jumps={jumps}
                onAway={setAway}
              />
            )
          }
        </Loaded>
        {events && <Failure error={error} />}
        {(away || hasLater || !!at) && (
          <Button icon={ArrowDown} className="absolute right-4 bottom-3 shadow-pop md:right-6" onPress={() => seek(0)}>
            Latest
          </Button>
        )}
      </div>
      {!isOver(work) && <Composer work={work} />}
    </>
  );
}
