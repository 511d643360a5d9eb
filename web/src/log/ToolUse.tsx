import { FilePen, FilePlus, FileText, Globe, ListTodo, type LucideIcon, Search, Terminal, Wrench } from "lucide-react";

import { count, words } from "~/lib/format";
import { Output } from "~/ui/Output";
import { Disclosure, Facts } from "~/ui/Page";
import { dataOf, type Event } from "./events";

const icons: Record<string, LucideIcon> = {
  Bash: Terminal,
  Read: FileText,
  Edit: FilePen,
  Write: FilePlus,
  Grep: Search,
  Glob: Search,
  WebFetch: Globe,
  WebSearch: Globe,
  TodoWrite: ListTodo,
};

const inputOf = (event: Event) => dataOf(event).input ?? {};
const textOf = (value: unknown) => (typeof value === "string" ? value : "");
const marked = (mark: string, text: unknown) => (textOf(text) ? textOf(text).trimEnd().replace(/^/gm, `${mark} `) : "");

export const iconOfCall = (event: Event) =>
  inputOf(event).command ? Terminal : (icons[dataOf(event).tool ?? ""] ?? Wrench);

/** Values shows a tool's arguments as names and values. */
function Values({ value }: { value: unknown }) {
  if (typeof value !== "object" || value === null) return <span className="whitespace-pre-wrap">{String(value)}</span>;
  const entries = Object.entries(value).map(([key, inner]) => [
    Array.isArray(value) ? Number(key) + 1 : words(key),
    <Values key={key} value={inner} />,
  ]);
  if (!Array.isArray(value)) return <Facts facts={Object.fromEntries(entries)} />;
  return (
    <ol className="list-decimal space-y-1 pl-5">
      {entries.map(([number, shown]) => (
        <li key={String(number)}>{shown}</li>
      ))}
    </ol>
  );
}

export function ToolCall({ event }: { event: Event }) {
  const input = inputOf(event);
  if (textOf(input.command)) return <Output bare lines={20}>{`$ ${input.command}`}</Output>;
  const [tool, ...subject] = event.text.split(" ");
  const edit =
    [marked("-", input.old_string), marked("+", input.new_string ?? input.content)].filter(Boolean).join("\n") ||
    textOf(input.patch ?? input.diff);
  const explained = subject.length > 0 && (dataOf(event).tool ?? "") in icons;
  return (
    <div className="space-y-1">
      <p>
        <span className="font-medium">{tool}</span>{" "}
        <span className="wrap-anywhere font-mono text-soft text-xs">{subject.join(" ")}</span>
      </p>
      {edit ? (
        <Output diff>{edit}</Output>
      ) : (
        !explained &&
        Object.keys(input).length > 0 && (
          <Disclosure summary="Arguments">
            <Values value={input} />
          </Disclosure>
        )
      )}
    </div>
  );
}

/** ToolResult folds away what only repeats a file. */
export function ToolResult({ event, tool }: { event: Event; tool?: string }) {
  const { failed } = dataOf(event);
  const output = <Output lines={8}>{event.text || "(no output)"}</Output>;
  if (failed) return <div className="rounded-md border-bad border-l-2">{output}</div>;
  if (tool !== "Read" && tool !== "Edit" && tool !== "Write") return output;
  return (
    <div className="-mt-1.5 text-xs">
      <Disclosure summary={tool === "Read" ? count(event.text.trimEnd().split("\n").length, "line") : "Saved"}>
        {output}
      </Disclosure>
    </div>
  );
}
