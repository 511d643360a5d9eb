import type { Query } from "@tanstack/react-query";
import { signal } from "~/lib/signal";
import { cache } from "./cache";
import { base, type Schema } from "./client";

type Hint = Schema<"Changed">;
type Follower = { run: string; after: number; take: (events: Schema<"Event">[]) => void };

/** The routes whose answers can change with any run. Every other is read again when the server names a topic. */
const ofRuns =
  /\/(goals|tasks|runs|sessions|activity|inbox|spend|budgets|costs|routes|board|fires|triggers|automations|recurring)\b/;
const topicsOfRuns = ["inbox", "spend", "fires"];
/** The server pings every 15 seconds. */
const longestSilence = 40_000;
const retryAfter = 2000;
const restBetweenRefreshes = 400;

export const connected = signal(true);

let source: EventSource | undefined;
let follower: Follower | undefined;
let timer: number | undefined;
let hints: Hint[] = [];
let refreshing = false;

/** runOf names the one run that a query is about, if there is one. */
function runOf({ meta, queryKey: [, route, request], state }: Query) {
  if (String(route).startsWith("/runs/{id}")) return (request as { params?: { path: { id: string } } }).params?.path.id;
  return (meta?.run ?? (state.data as { runId?: string } | undefined)?.runId) as string | undefined;
}

function concerns(hint: Hint, query: Query) {
  if (query.meta?.costly) return false;
  if (hint.all || hint.topics?.some((topic) => !topicsOfRuns.includes(topic))) return true;
  const route = String(query.queryKey[1]);
  const run = runOf(query);
  if (!run) return ofRuns.test(route) && !route.includes("/config");
  return hint.runs?.includes(run) || hint.topics?.some((topic) => route.includes(topic));
}

/** refresh reads one round at a time, so that a busy server is not asked more often the busier it gets. */
async function refresh() {
  if (refreshing) return;
  refreshing = true;
  while (hints.length > 0) {
    const taken = hints;
    hints = [];
    const filter = { predicate: (query: Query) => taken.some((hint) => concerns(hint, query)) };
    // A first read is joined and not restarted, and it may have begun before the change.
    if (cache.isFetching(filter)) await cache.invalidateQueries(filter, { cancelRefetch: false });
    await cache.invalidateQueries(filter);
    await new Promise((resume) => setTimeout(resume, restBetweenRefreshes));
  }
  refreshing = false;
}

function hangUp() {
  source?.close();
  clearTimeout(timer);
}

function lose() {
  hangUp();
  connected.set(false);
  // The stream also ends when this device is signed out, which only a request can tell.
  void cache.invalidateQueries({ queryKey: ["get", "/session"] });
  timer = window.setTimeout(connect, retryAfter);
}

function hear() {
  connected.set(true);
  clearTimeout(timer);
  timer = window.setTimeout(lose, longestSilence);
}

/** A hidden tab holds no stream, since a browser allows an origin only six connections. */
function connect() {
  hangUp();
  if (document.hidden) return;
  source = new EventSource(`${base}/stream${follower ? `?run=${follower.run}:${follower.after}` : ""}`);
  source.addEventListener("error", lose);
  source.addEventListener("ping", hear);
  source.addEventListener("changed", ({ data }) => {
    hear();
    hints.push(JSON.parse(data));
    void refresh();
  });
  source.addEventListener("events", ({ data }) => {
    hear();
    const { events } = JSON.parse(data) as Schema<"Appended">;
    if (!follower || !events) return;
    follower.after = events.at(-1)?.seq ?? follower.after;
    follower.take(events);
  });
}

/** goLive keeps all queries current over this tab's one stream, until its result is called. */
export function goLive() {
  const listening = new AbortController();
  document.addEventListener("visibilitychange", connect, listening);
  addEventListener("online", connect, listening);
  addEventListener("offline", lose, listening);
  connect();
  return () => {
    listening.abort();
    hangUp();
  };
}

/** follow hands over a run's events after a seq, each once and in order. A tab follows one run at a time. */
export function follow(run: string, after: number, take: Follower["take"]) {
  const mine = { run, after, take };
  follower = mine;
  connect();
  return () => {
    if (follower !== mine) return;
    follower = undefined;
    connect();
  };
}
