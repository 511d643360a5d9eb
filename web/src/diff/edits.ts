type Line = { kind: string; text: string };

const isWord = (character = "") => /\w/.test(character);

/** differing returns where each text stops matching the other, from both ends and in whole words. */
function differing(a: string, b: string) {
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head > 0 && isWord(a[head - 1]) && (isWord(a[head]) || isWord(b[head]))) head--;
  while (tail < shortest - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  while (tail > 0 && isWord(a.at(-tail)) && (isWord(a.at(-1 - tail)) || isWord(b.at(-1 - tail)))) tail--;
  return head + tail > shortest / 3 ? { head, tail } : undefined;
}

/** editsIn finds the changed part of each line that replaces another one for one, by the line's index. */
export function editsIn(lines: Line[]) {
  const edits = new Map<number, { head: number; tail: number } | undefined>();
  const shape = lines.map(({ kind }) => kind[0]).join("");
  for (const { index, 1: removed = "", 2: added = "" } of shape.matchAll(/(r+)(a*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      const edit = differing(lines[at]?.text ?? "", lines[at + removed.length]?.text ?? "");
      edits.set(at, edit).set(at + removed.length, edit);
    }
  }
  return edits;
}
