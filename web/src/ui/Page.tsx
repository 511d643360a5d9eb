import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "./Link";
import { cx } from "./tone";

type Props = {
  title: string;
  /** The screen above this one. */
  parent?: { label: string; href: string };
  badge?: ReactNode;
  actions?: ReactNode;
  /** A second row, for tabs or filters. */
  bar?: ReactNode;
  /** The page is as high as the window, and its content scrolls by itself. */
  fixed?: boolean;
  children: ReactNode;
};

export function Page({ title, parent, badge, actions, bar, fixed, children }: Props) {
  useEffect(() => {
    document.title = `${title} · AgentOS`;
  }, [title]);
  return (
    <div className={cx("flex flex-col", fixed && "min-h-0 flex-1 basis-0")}>
      <div className="sticky top-0 z-20 border-b bg-page">
        <div className="flex h-13 items-center gap-2 px-4 md:h-12 md:px-6">
          {parent && (
            <Link
              href={parent.href}
              className="-ml-2 flex shrink-0 items-center gap-2 rounded py-2 pl-2 text-soft hover:text-ink"
            >
              <ChevronLeft className="size-5 md:hidden" />
              <span className="max-w-56 truncate max-md:sr-only">{parent.label}</span>
              <ChevronRight className="size-3.5 max-md:hidden" />
            </Link>
          )}
          <h1
            className={cx(
              "line-clamp-2 min-w-0 font-semibold md:line-clamp-1",
              title.length > 24 ? "max-md:leading-4.5" : "max-md:text-base",
            )}
            title={title}
          >
            {title}
          </h1>
          {badge && <span className="flex gap-1.5 max-md:hidden">{badge}</span>}
          <div className="ml-auto flex shrink-0 items-center gap-2">{actions}</div>
        </div>
        {bar && <div className="flex flex-wrap items-center gap-x-3 gap-y-2 px-4 pb-2 md:px-6">{bar}</div>}
      </div>
      {children}
    </div>
  );
}

/** Toolbar holds the controls of one tab, apart from the tabs above it. */
export const Toolbar = ({ children }: { children: ReactNode }) => (
  <div className="flex flex-wrap items-center gap-x-4 gap-y-1 border-b bg-sunken px-4 py-2 md:px-6">{children}</div>
);

/** Body is a page's padded content, with an optional column of facts beside it. */
export function Body({ narrow, aside, children }: { narrow?: boolean; aside?: ReactNode; children: ReactNode }) {
  return (
    <div
      className={cx(
        "mx-auto flex w-full gap-x-10 gap-y-7 p-4 pb-12 max-lg:flex-col md:p-6 md:pb-16",
        narrow ? "max-w-3xl" : "max-w-6xl",
      )}
    >
      <div className="min-w-0 flex-1 space-y-7">{children}</div>
      {aside && <div className="shrink-0 space-y-7 lg:w-72">{aside}</div>}
    </div>
  );
}

export function Section({
  title,
  note,
  actions,
  children,
}: {
  title: string;
  note?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="min-w-0 space-y-2.5">
      <div className="flex items-center gap-2">
        <div className="min-w-0 flex-1">
          <h2 className="font-semibold">{title}</h2>
          {note && <p className="text-soft">{note}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** Facts lists names with their values, and leaves out those that have none. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="grid grid-cols-[minmax(5.5rem,auto)_minmax(0,1fr)] items-baseline gap-x-4 gap-y-2">
      {Object.entries(facts).map(
        ([name, value]) =>
          !!value && (
            <div key={name} className="contents">
              <dt className="text-soft">{name}</dt>
              <dd className="wrap-anywhere">{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** Disclosure makes its content when it is first opened. */
export function Disclosure({ summary, open, children }: { summary: ReactNode; open?: boolean; children: ReactNode }) {
  const [seen, setSeen] = useState(open);
  return (
    <details open={open} onToggle={() => setSeen(true)} className="[&[open]>summary>svg]:rotate-90">
      <summary className="flex w-fit list-none items-center gap-1 rounded py-1 text-soft hover:text-ink">
        <ChevronRight className="size-3.5 transition-transform" />
        {summary}
      </summary>
      <div className="space-y-4 pt-2">{seen && children}</div>
    </details>
  );
}
