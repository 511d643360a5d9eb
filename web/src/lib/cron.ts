import cronstrue from "cronstrue";

/** cronInWords gives a line that it cannot read as it is. */
export function cronInWords(line: string) {
  try {
    return cronstrue.toString(line, { use24HourTimeFormat: true }).replace(", only on", " on");
  } catch {
    return line;
  }
}
