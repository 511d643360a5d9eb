import { useEffect, useEffectEvent } from "react";

let lastG = Number.NEGATIVE_INFINITY;

const busy = (target: EventTarget | null) =>
  target instanceof Element &&
  target.closest("input:not([type=radio],[type=checkbox]), textarea, select, [role=dialog], [role=menu]");

/**
 * useKeys binds keys such as "c", "g i" (one after the other) and "mod+k".
 * Only those with mod work while the operator types or a dialog is open.
 */
export function useKeys(bindings: Record<string, () => void>) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const mod = event.metaKey || event.ctrlKey;
    if (event.altKey || (!mod && busy(event.target))) return;
    if (event.key === "g" && !mod) {
      lastG = event.timeStamp;
      return;
    }
    const afterG = event.timeStamp - lastG < 1000;
    const act = bindings[mod ? `mod+${event.key}` : afterG ? `g ${event.key}` : event.key];
    // Later, so that every other listener reads this key in the same way.
    if (afterG) setTimeout(() => (lastG = lastG < event.timeStamp ? Number.NEGATIVE_INFINITY : lastG));
    if (act) {
      event.preventDefault();
      act();
    }
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
