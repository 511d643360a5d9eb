import { memo } from "react";
import { visible } from "~/lib/visible";
import { piecesOf } from "./syntax";

type Props = {
  text: string;
  path: string;
  /** All but so many characters at either end have changed, and get the classes in `marked`. */
  edit?: { head: number; tail: number };
  marked?: string;
};

export const Code = memo(function Code({ text, path, edit = { head: text.length, tail: 0 }, marked }: Props) {
  const pieces = piecesOf(text, path);
  const coloured = (start: number, end: number) =>
    pieces.map(({ from, text, ink }) => {
      const part = visible(text.slice(Math.max(0, start - from), Math.max(0, end - from)));
      return ink && part ? (
        <span key={from} className={ink}>
          {part}
        </span>
      ) : (
        part
      );
    });
  const changed = text.slice(edit.head, text.length - edit.tail);
  return (
    <code className="min-w-0 flex-1 whitespace-pre-wrap break-all pr-3 [tab-size:4]">
      {coloured(0, edit.head)}
      {changed && <span className={marked}>{visible(changed)}</span>}
      {coloured(text.length - edit.tail, text.length)}
    </code>
  );
});
