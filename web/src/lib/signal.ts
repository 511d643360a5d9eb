import { useSyncExternalStore } from "react";

/** signal is a value that lives outside React. Its `use` follows it. */
export function signal<Value>(value: Value, onSet?: (value: Value) => void) {
  const listeners = new Set<() => void>();
  const get = () => value;
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    get,
    set(next: Value) {
      value = next;
      onSet?.(next);
      for (const listener of listeners) listener();
    },
    use: function useSignal() {
      return useSyncExternalStore(subscribe, get);
    },
  };
}

/** remembered is a signal that this browser keeps. */
export function remembered<Value>(key: string, initial: Value) {
  const kept = localStorage.getItem(key);
  return signal<Value>(kept ? JSON.parse(kept) : initial, (value) => localStorage.setItem(key, JSON.stringify(value)));
}
