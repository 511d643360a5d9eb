import bash from "refractor/bash";
import { refractor } from "refractor/core";
import cpp from "refractor/cpp";
import css from "refractor/css";
import go from "refractor/go";
import java from "refractor/java";
import json from "refractor/json";
import python from "refractor/python";
import ruby from "refractor/ruby";
import rust from "refractor/rust";
import sql from "refractor/sql";
import typescript from "refractor/typescript";
import yaml from "refractor/yaml";

for (const grammar of [bash, cpp, css, go, java, json, python, ruby, rust, sql, typescript, yaml])
  refractor.register(grammar);
refractor.alias({ rust: "rs", cpp: ["h", "cc", "hpp"], java: ["kt", "cs"], typescript: ["tsx", "jsx", "mjs", "cjs"] });

const inks: Record<string, string> = {
  keyword: "text-accent",
  boolean: "text-accent",
  key: "text-accent",
  string: "text-good",
  "triple-quoted-string": "text-good",
  number: "text-warn",
  comment: "text-soft",
};

/** A grammar's patterns can take long on a long line, and anyone may have written this one. */
const longest = 300;

export type Piece = { from: number; text: string; ink?: string };

type Node = ReturnType<typeof refractor.highlight>["children"][number];

/** piecesOf colours one line by its file's extension. It knows nothing of a comment or a string that began above. */
export function piecesOf(line: string, path: string): Piece[] {
  const language = path.slice(path.lastIndexOf(".") + 1);
  if (line.length > longest || !refractor.listLanguages().includes(language)) return [{ from: 0, text: line }];
  let length = 0;
  const flatten = (node: Node, ink?: string): Piece[] => {
    if (node.type === "element") {
      const [, kind = ""] = node.properties.className as string[];
      return node.children.flatMap((child) => flatten(child, inks[kind] ?? ink));
    }
    if (node.type !== "text") return [];
    length += node.value.length;
    return [{ from: length - node.value.length, text: node.value, ink }];
  };
  return refractor.highlight(line, language).children.flatMap((node) => flatten(node));
}
