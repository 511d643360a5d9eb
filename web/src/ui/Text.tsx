import { moment, span } from "~/lib/format";
import { lazily } from "~/lib/lazily";
import { signal } from "~/lib/signal";
import { visible } from "~/lib/visible";
import { cx } from "./tone";

/** Ticked shows the server's sentences, in which `backticks` mark commands. */
export function Ticked({ children = "" }: { children?: string }) {
  let offset = 0;
  const parts = visible(children).split(/(`[^`\n]+`)/);
  return parts.map((part, index) => {
    offset += part.length;
    return index % 2 ? (
      <code key={offset} className="code">
        {part.slice(1, -1)}
      </code>
    ) : (
      part
    );
  });
}

/** NextStep is Ticked, which also marks the command that a line ends with. */
export const NextStep = ({ children }: { children: string }) => (
  <Ticked>{children.replace(/(?<=: )agentos [^`\n]*$/gm, "`$&`")}</Ticked>
);

const Plain = ({ children }: { children: string }) => <p className="whitespace-pre-wrap">{children}</p>;
const Markdown = lazily(() => import("./Markdown"), Plain);

/** Most texts have none of Markdown's marks, and need no parser. */
const marks = /[`*_#>|[~]|^\s*(-|\d+\.) |https?:/m;

/** Markdown's parser takes more than linear time on some input, so a longer text stays plain. */
const longestMarkdown = 50_000;

/** Prose shows Markdown that anyone may have written. */
export function Prose({ children, className }: { children: string; className?: string }) {
  const Shown = children.length <= longestMarkdown && marks.test(children) ? Markdown : Plain;
  return (
    <div className={cx("prose", className)}>
      <Shown>{visible(children)}</Shown>
    </div>
  );
}

const now = signal(Date.now());
setInterval(() => now.set(Date.now()), 20_000);

export function Ago({ at, className }: { at: string; className?: string }) {
  const since = Math.max(now.use(), Date.now()) - Date.parse(at);
  const text =
    Math.abs(since) < 60_000
      ? since < -2000
        ? "in a moment"
        : "just now"
      : since > 0
        ? `${span(since)} ago`
        : `in ${span(since)}`;
  return (
    <time dateTime={at} title={moment(at)} className={cx("whitespace-nowrap", className)}>
      {text}
    </time>
  );
}
