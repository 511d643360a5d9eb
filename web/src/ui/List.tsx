import type { ReactNode } from "react";
import { Link } from "./Link";
import { cx } from "./tone";

/** List is a framed stack of rows, or with `flush` one that runs from edge to edge. */
export function List({ flush, children }: { flush?: boolean; children: ReactNode }) {
  return (
    <ul
      className={cx(
        "divide-y",
        flush
          ? "border-b [--inset:1rem] md:[--inset:1.5rem]"
          : "overflow-hidden rounded-lg border bg-raised [--inset:0.75rem]",
      )}
    >
      {children}
    </ul>
  );
}

type RowProps = {
  href?: string;
  onPress?: () => void;
  /** Shows all of a long title and detail. */
  wrap?: boolean;
  /** Keeps the facts below the title, in a narrow column. */
  stacked?: boolean;
  current?: boolean;
  icon?: ReactNode;
  title: ReactNode;
  /** Below the title. */
  detail?: ReactNode;
  /** Facts at the right, which go below the title on a phone. */
  meta?: ReactNode;
  actions?: ReactNode;
};

const covering =
  "text-left outline-none after:absolute after:inset-0 after:-outline-offset-2 after:outline-accent focus-visible:after:outline-2 focus-visible:after:outline-solid";

/** Row's link or button covers all of it but its actions. The keys j and k move between them. */
export function Row({ href, onPress, wrap, stacked, current, icon, title, detail, meta, actions }: RowProps) {
  const clamp = !wrap && "line-clamp-2";
  return (
    <li
      className={cx(
        "relative flex items-center gap-3 px-(--inset) py-2.5",
        (href || onPress) && "hover:bg-hover",
        current && "bg-hover",
      )}
    >
      {icon && (
        <span className={cx("flex h-5 items-center text-soft", detail || wrap ? "self-start" : "max-md:self-start")}>
          {icon}
        </span>
      )}
      <div
        className={cx(
          "flex min-w-0 flex-1 flex-col gap-x-4 gap-y-1",
          !stacked && "md:flex-row",
          !stacked && (wrap ? "md:items-baseline" : "md:items-center"),
        )}
      >
        <div className="min-w-0 flex-1">
          <div className={cx("wrap-anywhere", clamp, !wrap && "font-medium")}>
            {href ? (
              <Link href={href} data-row aria-current={current || undefined} className={covering}>
                {title}
              </Link>
            ) : onPress ? (
              <button type="button" data-row className={covering} onClick={onPress}>
                {title}
              </button>
            ) : (
              title
            )}
          </div>
          {detail && <div className={cx("text-soft", clamp)}>{detail}</div>}
        </div>
        {meta && (
          <div className="flex shrink-0 flex-wrap items-center gap-x-3 gap-y-1 text-soft text-xs tabular-nums empty:hidden">
            {meta}
          </div>
        )}
      </div>
      {actions && <div className="relative -my-1 flex items-center gap-1">{actions}</div>}
    </li>
  );
}

/** NoAction keeps a row's facts in line with those of rows that have a button. */
export const NoAction = () => <span className="w-9 md:w-7.5" />;

/** Table has a column of names, and then columns of figures. */
export function Table({
  label,
  head,
  rows,
}: {
  label: string;
  head: string[];
  rows: { key: string; cells: ReactNode[] }[];
}) {
  const cell =
    "whitespace-nowrap px-3 py-2 text-right tabular-nums first:min-w-36 first:whitespace-normal first:text-left first:normal-nums";
  return (
    <section tabIndex={0} aria-label={label} className="overflow-x-auto rounded-lg border bg-raised">
      <table className="w-full">
        <thead className="bg-sunken text-soft text-xs">
          <tr>
            {head.map((name) => (
              <th key={name} className={cx(cell, "font-medium")}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.key} className="border-t">
              {head.map((name, column) => (
                <td key={name} className={cell}>
                  {row.cells[column]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
