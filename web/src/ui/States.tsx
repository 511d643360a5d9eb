import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { List } from "./List";
import { Failure } from "./Notice";

export function Empty({
  icon: Icon,
  title,
  children,
  action,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}) {
  return (
    <div className="mx-auto flex max-w-sm flex-col items-center gap-1.5 px-4 py-14 text-center">
      <span className="mb-2 rounded-xl border bg-sunken p-3 text-soft">
        <Icon className="size-5" />
      </span>
      <p className="font-medium">{title}</p>
      {children && <p className="text-soft">{children}</p>}
      {action && <div className="mt-3">{action}</div>}
    </div>
  );
}

/** Loading fades in late, so that a fast answer shows no flicker. */
export function Loading() {
  return (
    <div
      role="status"
      aria-busy
      aria-label="Loading"
      className="space-y-3 p-4 transition-opacity delay-200 starting:opacity-0"
    >
      {["w-2/5", "w-4/5", "w-3/5"].map((width) => (
        <div key={width} className={`h-4 rounded bg-hover motion-safe:animate-pulse ${width}`} />
      ))}
    </div>
  );
}

export type Query<Data> = { data: Data | undefined; error: unknown; refetch: () => unknown };

/** Loaded shows a query's data, or why it has none. Data that was read once stays while the server is away. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children: (data: Data) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  return (
    <div className="mx-auto w-full max-w-xl p-4">
      <Failure error={query.error} actions={<Button onPress={() => query.refetch()}>Try again</Button>} />
    </div>
  );
}

type Pages = { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage: () => unknown };

export function More({ query }: { query: Pages }) {
  if (!query.hasNextPage) return null;
  return (
    <div className="flex justify-center p-3">
      <Button look="quiet" isPending={query.isFetchingNextPage} onPress={() => query.fetchNextPage()}>
        Show more
      </Button>
    </div>
  );
}

type PagedProps<Item> = { query: Query<Item[]> & Pages; empty: ReactNode; children: (item: Item) => ReactNode };

/** PagedList is a screen's own list: a row for each item that has been read, and a way to read more. */
export function PagedList<Item>({ query, empty, children }: PagedProps<Item>) {
  return (
    <>
      <Loaded query={query}>
        {(items) => (items.length === 0 ? empty : <List flush>{items.map(children)}</List>)}
      </Loaded>
      <More query={query} />
    </>
  );
}

/** Nothing stands in for an empty list within a section. */
export const Nothing = ({ children }: { children: ReactNode }) => (
  <p className="rounded-lg border border-edge border-dashed p-3 text-soft">{children}</p>
);
