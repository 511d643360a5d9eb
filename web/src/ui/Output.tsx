import Anser from "anser";
import { useState } from "react";
import { count } from "~/lib/format";
import { visible } from "~/lib/visible";
import { cx } from "./tone";

const inks: Record<string, string> = {
  red: "text-bad",
  green: "text-good",
  yellow: "text-warn",
  blue: "text-accent",
  magenta: "text-accent",
  cyan: "text-accent",
};

/** Ansi keeps a terminal's colours, as the theme's own, and drops its other codes. */
export function Ansi({ children }: { children: string }) {
  if (!children.includes("\x1b")) return children;
  let offset = 0;
  return Anser.ansiToJson(children, { use_classes: true, remove_empty: true }).map((part) => {
    offset += part.content.length;
    return (
      <span key={offset} className={inks[part.fg?.split("-").at(-1) ?? ""]}>
        {part.content}
      </span>
    );
  });
}

type Props = { children: string; lines?: number; diff?: boolean; bare?: boolean };

const diffInk = (line: string) =>
  line[0] === "+" ? "\x1b[32m" : line[0] === "-" && !line.startsWith("----") ? "\x1b[31m" : "\x1b[0m";

/** Output shows what a program printed. Of a long text it shows the end, where failures are, or a diff's start. */
export function Output({ children, lines = 14, diff, bare }: Props) {
  const [whole, setWhole] = useState(false);
  const all = children.trimEnd().split("\n");
  const hidden = whole || all.length <= lines + 2 ? 0 : all.length - lines;
  const shown = diff ? all.slice(0, all.length - hidden).map((line) => diffInk(line) + line) : all.slice(hidden);
  const more = hidden > 0 && (
    <button type="button" className="block py-1 font-sans text-accent hover:underline" onClick={() => setWhole(true)}>
      Show {count(hidden, diff ? "more line" : "earlier line")}
    </button>
  );
  return (
    <div
      className={cx("min-w-0 font-mono text-ink text-xs leading-5", !bare && "rounded-md border bg-sunken px-3 py-2")}
    >
      {!diff && more}
      <pre className="wrap-anywhere whitespace-pre-wrap">
        <Ansi>{visible(shown.join("\n"))}</Ansi>
      </pre>
      {diff && more}
    </div>
  );
}
