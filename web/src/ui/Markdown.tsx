import ReactMarkdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";

// An image would tell its host what an agent put in its address, so it is named and never loaded.
const components: Components = {
  h1: "h2",
  h2: "h3",
  h4: "h3",
  h5: "h3",
  h6: "h3",
  img: ({ alt }) => <span className="text-soft">[image{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
  a: ({ href, children }) =>
    /^https?:\/\//.test(href ?? "") ? (
      <a href={href} title={href} target="_blank" rel="noreferrer noopener" className="link">
        {children}
      </a>
    ) : (
      <span>{children}</span>
    ),
};

export default function Markdown({ children }: { children: string }) {
  return (
    <ReactMarkdown remarkPlugins={[gfm]} components={components}>
      {children}
    </ReactMarkdown>
  );
}
