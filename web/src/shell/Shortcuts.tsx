import { Dialog } from "~/ui/Dialog";
import { placesIn } from "./screens";

const shortcuts = [
  ["Ctrl K", "Search, and commands"],
  ["c", "Create, on a list"],
  ["/", "Search the list"],
  ["j k", "Next and previous row"],
  ["Ctrl Enter", "Submit a form"],
  ["?", "This list"],
  ...placesIn("").map(({ key, label }) => [`g ${key}`, label]),
];

export default function Shortcuts() {
  return (
    <Dialog title="Keyboard shortcuts" note="On a Mac, ⌘ does what Ctrl does.">
      <dl className="gap-8 md:columns-2">
        {shortcuts.map(([keys, what]) => (
          <div key={keys} className="flex justify-between py-1">
            <dt>{what}</dt>
            <dd>
              <kbd className="code">{keys}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
