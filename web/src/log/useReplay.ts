import { useEffect, useEffectEvent, useState } from "react";
import { useQueryParam } from "~/lib/url";
import type { EventWindow } from "./EventWindow";
import type { Event } from "./events";

const stepMillis = 280;

/** useReplay moves a playhead through a log. `at` is the last seq shown, or 0 for the live end. */
export function useReplay(log: EventWindow, shown: Event[]) {
  const [linked, link] = useQueryParam("at");
  const [at, setAt] = useState(Number(linked) || 0);
  const [playing, setPlaying] = useState(false);
  const [jumps, setJumps] = useState(0);

  const open = useEffectEvent(() => log.open(at));
  useEffect(() => {
    void open();
    return () => log.close();
  }, [log]);

  async function seek(seq: number) {
    setAt(seq);
    link(seq ? String(seq) : "");
    if (!seq) setPlaying(false);
    await log.open(seq);
    setJumps((n) => n + 1);
  }

  const step = useEffectEvent(() => {
    const ahead = shown.filter((event) => event.seq > at);
    if (ahead.length < 20) void log.later();
    if (ahead[0]) setAt(ahead[0].seq);
    else if (!log.state.get().hasLater) void seek(0);
  });
  useEffect(() => {
    if (!playing) return;
    const ticking = setInterval(step, stepMillis);
    return () => clearInterval(ticking);
  }, [playing]);

  async function toggle() {
    if (playing) link(String(at));
    else if (!at) await seek(1);
    setPlaying(!playing);
  }

  return { at, playing, jumps, seek, toggle };
}
