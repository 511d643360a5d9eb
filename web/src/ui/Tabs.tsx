import { Search } from "lucide-react";
import { useRef, useState } from "react";
import { useKeys } from "~/lib/useKeys";
import { Link } from "./Link";
import { cx } from "./tone";

// On a phone its end fades, which shows that it scrolls.
const strip =
  "-mx-1 flex min-w-0 max-w-full gap-0.5 overflow-x-auto px-1 [scrollbar-width:none] max-md:mask-r-from-[calc(100%-2.5rem)] max-md:pr-10";

const tab = (current: boolean) =>
  cx(
    "flex h-8 shrink-0 items-center gap-1.5 rounded-md px-2.5 font-medium md:h-7",
    current ? "bg-hover text-ink" : "text-soft hover:text-ink",
  );

const reveal = (tab: HTMLElement | null) => tab?.parentElement?.scrollTo({ left: tab.offsetLeft - 160 });

type Tab = { id: string; label: string; count?: number };

/** Tabs are the addresses below `base`. The one whose id is empty is `base` itself. */
export function Tabs({ base, tabs, current }: { base: string; tabs: Tab[]; current: string }) {
  return (
    <nav aria-label="Views" className={strip}>
      {tabs.map(({ id, label, count }) => (
        <Link
          key={id}
          href={id ? `${base}/${id}` : base}
          ref={id === current ? reveal : undefined}
          aria-current={id === current ? "page" : undefined}
          className={tab(id === current)}
        >
          {label}
          {!!count && <span className="font-normal text-soft text-xs tabular-nums">{count}</span>}
        </Link>
      ))}
    </nav>
  );
}

type FilterProps = { label: string; options: Record<string, string>; value: string; onChange: (value: string) => void };

export function Filter({ label, options, value, onChange }: FilterProps) {
  return (
    <fieldset aria-label={label} className={strip}>
      {Object.entries(options).map(([id, name]) => (
        <button
          key={id}
          type="button"
          aria-pressed={id === value}
          className={tab(id === value)}
          onClick={() => onChange(id)}
        >
          {name}
        </button>
      ))}
    </fieldset>
  );
}

export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  const input = useRef<HTMLInputElement>(null);
  // The address follows a moment later, which would move the caret.
  const [typed, setTyped] = useState(value);
  useKeys({ "/": () => input.current?.focus() });
  return (
    <label className="relative ml-auto max-md:w-full md:w-56">
      <Search className="pointer-events-none absolute top-1/2 left-2 size-3.5 -translate-y-1/2 text-soft" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed}
        className="control min-h-9 py-0 pl-7 md:min-h-7"
        onChange={({ target }) => {
          setTyped(target.value);
          onChange(target.value);
        }}
      />
    </label>
  );
}
