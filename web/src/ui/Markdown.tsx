import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, type ReactNode } from "react";

const element = (tag: string | typeof Fragment, children: ReactNode[]) => createElement(tag, null, ...children);
const around = (tag: string | typeof Fragment, tokens: Token[]) => element(tag, (tokens as MarkedToken[]).map(render));
const row = (tag: "th" | "td", cells: Tokens.TableCell[]) =>
  element(
    "tr",
    cells.map((cell) => around(tag, cell.tokens)),
  );

const tags = { paragraph: "p", blockquote: "blockquote", list_item: "li", strong: "strong", em: "em", del: "del" };

/** render makes elements and never HTML, so a tag that the text holds stays text. */
function render(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "paragraph":
    case "blockquote":
    case "list_item":
    case "strong":
    case "em":
    case "del":
      return around(tags[token.type], token.tokens);
    case "heading":
      return around(token.depth === 1 ? "h2" : "h3", token.tokens);
    case "list":
      return createElement(
        token.ordered ? "ol" : "ul",
        { start: token.start || undefined },
        ...token.items.map(render),
      );
    case "table":
      return element("table", [
        element("thead", [row("th", token.header)]),
        element(
          "tbody",
          token.rows.map((cells) => row("td", cells)),
        ),
      ]);
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      if (!/^https?:\/\//.test(token.href)) return around(Fragment, token.tokens);
      return (
        <a href={token.href} title={token.href} target="_blank" rel="noreferrer noopener" className="link">
          {around(Fragment, token.tokens)}
        </a>
      );
    // An image would tell its host what an agent put in its address, so it is named and never loaded.
    case "image":
      return <span className="text-soft">[image{token.text && `: ${token.text}`}]</span>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "br":
    case "hr":
      return createElement(token.type);
    case "text":
      return token.tokens ? around(Fragment, token.tokens) : token.text;
    case "escape":
    case "html":
      return token.text;
    default:
      return null;
  }
}

export default function Markdown({ children }: { children: string }) {
  try {
    return around(Fragment, Lexer.lex(children));
  } catch {
    // Such as quotes nested deeper than the stack.
    return <p className="whitespace-pre-wrap">{children}</p>;
  }
}
