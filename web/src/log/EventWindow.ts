import type { Schema } from "~/api/client";
import { follow } from "~/api/live";
import { signal } from "~/lib/signal";
import { type Event, readEvents } from "./events";

const pageSize = 200;
/** The most events in memory, however long the run. */
const capacity = 2000;

type State = {
  events?: Event[];
  hasEarlier: boolean;
  /** False while the window holds the log's end, and follows it. */
  hasLater: boolean;
  /** The run's newest seq, when it was last heard of. */
  last: number;
  error?: unknown;
};

/** EventWindow is a bounded, gapless stretch of a run's log that slides either way. */
export class EventWindow {
  readonly state = signal<State>({ hasEarlier: false, hasLater: false, last: 0 });
  /** Whether the reader is at the end. If not, a full window stops following, and does not drop what is being read. */
  atEnd = () => true;
  private unfollow?: () => void;
  private reading?: AbortController;

  constructor(
    private readonly run: string,
    private readonly attempt: string,
  ) {}

  /** open shows the stretch around a seq or, without one, the end. */
  open(around?: number) {
    this.close();
    return this.read(around ? { before: around + pageSize / 4 } : { tail: true }, (page, events) => {
      this.update({ events, hasEarlier: !!page.previous, hasLater: !!around && (events.at(-1)?.seq ?? 0) < page.last });
    });
  }

  earlier() {
    const { events: held = [], hasEarlier, hasLater } = this.state.get();
    if (!hasEarlier) return;
    return this.read({ before: held[0]?.seq }, (page, events) => {
      const all = [...events, ...(this.state.get().events ?? [])];
      this.update({
        events: all.slice(0, capacity),
        hasEarlier: !!page.previous,
        hasLater: hasLater || this.state.get().hasLater || all.length > capacity,
      });
    });
  }

  later() {
    const { events: held = [], hasLater } = this.state.get();
    if (!hasLater) return;
    return this.read({ cursor: held.at(-1)?.seq }, (page, events) => this.append(events, !!page.next));
  }

  close() {
    this.reading?.abort();
    this.reading = undefined;
    this.stopFollowing();
  }

  private async read(
    where: { before?: number; cursor?: number; tail?: boolean },
    take: (page: Schema<"EventPage">, events: Event[]) => void,
  ) {
    if (this.reading) return;
    this.reading = new AbortController();
    const { signal } = this.reading;
    try {
      const query = { ...where, limit: pageSize, attempt: this.attempt || undefined };
      const page = await readEvents(this.run, query, signal);
      if (signal.aborted) return;
      this.reading = undefined;
      this.update({ last: Math.max(page.last, this.state.get().last), error: undefined });
      take(page, page.items ?? []);
      const { hasLater, events } = this.state.get();
      if (hasLater) this.stopFollowing();
      else
        this.unfollow ??= follow(this.run, Math.max(page.last, events?.at(-1)?.seq ?? 0), (events) =>
          this.hear(events),
        );
    } catch (error) {
      if (signal.aborted) return;
      this.reading = undefined;
      this.update({ error });
    }
  }

  private hear(heard: Event[]) {
    const events = heard.filter((event) => !this.attempt || event.attemptId === this.attempt);
    const full = (this.state.get().events?.length ?? 0) + events.length > capacity;
    this.update({ last: heard.at(-1)?.seq ?? this.state.get().last });
    if (full && !this.atEnd()) {
      this.stopFollowing();
      this.update({ hasLater: true });
    } else {
      this.append(events, false);
    }
  }

  private append(events: Event[], hasLater: boolean) {
    const { events: held = [], hasEarlier } = this.state.get();
    const all = [...held, ...events];
    // A page of earlier events that is on its way would no longer join on.
    if (all.length > capacity) {
      this.reading?.abort();
      this.reading = undefined;
    }
    this.update({ events: all.slice(-capacity), hasEarlier: hasEarlier || all.length > capacity, hasLater });
  }

  private stopFollowing() {
    this.unfollow?.();
    this.unfollow = undefined;
  }

  private update(some: Partial<State>) {
    this.state.set({ ...this.state.get(), ...some });
  }
}
