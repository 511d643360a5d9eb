import { Pencil, Trash2 } from "lucide-react";
import { Fragment, useMemo, useState } from "react";
import type { Schema } from "~/api/client";
import { Button } from "~/ui/Button";
import { TextArea } from "~/ui/Fields";
import { submitOnModEnter } from "~/ui/Form";
import { cx } from "~/ui/tone";
import { Code } from "./Code";
import { type Comments, keyOf, type Spot } from "./comments";
import { editsIn } from "./edits";

const looks: Record<string, { row: string; edit: string; sign: string }> = {
  added: { row: "bg-good-tint", edit: "rounded-xs bg-good/25", sign: "+" },
  removed: { row: "bg-bad-tint", edit: "rounded-xs bg-bad/25", sign: "−" },
};

function Writing({ initial, onDone }: { initial: string; onDone: (text: string) => void }) {
  const [text, setText] = useState(initial);
  return (
    <form
      className="space-y-2"
      onKeyDown={submitOnModEnter}
      onSubmit={(event) => {
        event.preventDefault();
        onDone(text);
      }}
    >
      <TextArea
        label="Comment"
        hideLabel
        autoFocus
        required
        rows={2}
        placeholder="What should change here?"
        value={text}
        onChange={setText}
      />
      <div className="flex justify-end gap-2">
        <Button onPress={() => onDone(initial)}>Cancel</Button>
        <Button type="submit" look="primary">
          Add to review
        </Button>
      </div>
    </form>
  );
}

type Props = { hunk: Schema<"Hunk">; file: Pick<Spot, "repo" | "path">; comments: Comments };

export function Hunk({ hunk, file, comments }: Props) {
  const [writing, setWriting] = useState<string[]>([]);
  const edits = useMemo(() => editsIn(hunk.lines ?? []), [hunk]);
  return (
    <div className="font-mono text-xs leading-5">
      <p className="truncate bg-accent-tint px-3 py-0.5 text-soft">{hunk.header}</p>
      {hunk.lines?.map((line, index) => {
        const spot: Spot = {
          ...file,
          side: line.kind === "removed" ? "old" : "new",
          line: (line.kind === "removed" ? line.old : line.new) ?? 0,
        };
        const [key, look, edit, comment] = [keyOf(spot), looks[line.kind], edits.get(index), comments.at(spot)];
        const write = () => setWriting([...writing, key]);
        const done = (text: string) => {
          comments.put(spot, text);
          setWriting(writing.filter((other) => other !== key));
        };
        return (
          <Fragment key={key}>
            <div className={cx("flex", look?.row)}>
              <button
                type="button"
                title="Comment on this line"
                aria-label={`Comment on ${spot.side === "old" ? "removed " : ""}line ${spot.line}`}
                className="flex shrink-0 select-none text-right text-soft hover:bg-solid hover:text-white"
                onClick={write}
              >
                <span className="w-10 pr-2 max-md:hidden">{line.old}</span>
                <span className="w-10 pr-2 max-md:hidden">{line.new}</span>
                <span className="w-10 pr-2 md:hidden">{spot.line}</span>
              </button>
              <span className="w-5 shrink-0 select-none text-center text-soft">{look?.sign}</span>
              <Code text={line.text} path={file.path} edit={edit} marked={look?.edit} />
            </div>
            {(writing.includes(key) || comment) && (
              <div className="border-y bg-sunken p-3 font-sans text-sm">
                {writing.includes(key) ? (
                  <Writing initial={comment ?? ""} onDone={done} />
                ) : (
                  <div className="flex items-start rounded-lg border bg-raised p-1 pl-3">
                    <p className="min-w-0 flex-1 whitespace-pre-wrap py-1.5">{comment}</p>
                    <Button look="quiet" icon={Pencil} aria-label="Edit the comment" onPress={write} />
                    <Button look="quiet" icon={Trash2} aria-label="Remove the comment" onPress={() => done("")} />
                  </div>
                )}
              </div>
            )}
          </Fragment>
        );
      })}
    </div>
  );
}
