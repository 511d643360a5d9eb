import { type ComponentType, useEffect } from "react";
import { signal } from "./signal";

const Busy = () => <div aria-busy />;

/** lazily loads a component when it is first shown. Unlike React's lazy, it does not hold a quick load back for 300 ms. */
export function lazily<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
  Waiting: ComponentType<Props> = Busy,
) {
  const loaded = signal<{ default?: ComponentType<Props>; error?: unknown }>({});
  const preload = () => void load().then(loaded.set, (error) => loaded.set({ error }));
  function Lazy(props: Props) {
    const { default: Component, error } = loaded.use();
    useEffect(preload, []);
    if (error && Waiting === Busy) throw error;
    return Component ? <Component {...props} /> : <Waiting {...props} />;
  }
  return Object.assign(Lazy, { preload });
}
