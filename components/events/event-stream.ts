import type { FeedPage } from "@/lib/console/events/feed";
import type { EventGroups } from "@/lib/console/events/group-events";
import type { EventPage } from "@/lib/console/events/list-events";
import type { Overview } from "@/lib/console/events/overview";
import type { StoredEvent } from "@/lib/events/stored";
import { type Query, withQuery } from "../paths";
import { send } from "../ui/use-post";
import type { Snapshot } from "./view";

const POLL_MS = 700;
const RECOUNT_MS = 2000;
/** A slow recount rests this many times as long, so that an open page never keeps the database busy. */
const REST_FACTOR = 5;
const TIMEOUT_MS = 30_000;
const FEED_PAGE = 1000;
/** More arrivals than this are not kept in the browser. The list is read afresh instead. */
export const MAX_ARRIVALS = 5000;

export interface StreamState {
  /** Arrivals first, so that a late event is seen too; then the list, newest first. */
  rows: StoredEvent[];
  /** How many of `rows` are arrivals. */
  arrived: number;
  /** Arrivals that are not shown yet, because someone is reading. */
  waiting: StoredEvent[];
  olderCursor: string | null;
  overview: Overview;
  groups?: EventGroups;
  tailError?: string;
  countError?: string;
  olderError?: string;
}

async function read<Reply>(path: string, query: Query): Promise<Reply> {
  const answer = await send<Reply>(
    "GET",
    withQuery(`sandbox-audit/${path}`, query),
    undefined,
    AbortSignal.timeout(TIMEOUT_MS),
  );
  if ("reply" in answer) return answer.reply;
  throw new Error(
    answer.status === 401 ? "Your session has ended. Reload the page to sign in." : answer.refusal,
  );
}

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
const newestFirst = (a: StoredEvent, b: StoredEvent): number => b.ts.localeCompare(a.ts) || b.id - a.id;

/** The events under one set of filters: older pages below, the feed above, and each event once. */
export class EventStream {
  private state: StreamState;
  private feedCursor: string;
  private known: Set<number>;
  private readonly listeners = new Set<() => void>();
  private loadingOlder = false;
  private restarting = false;
  private countsAreStale = false;
  /** Infinite while a recount is under way. */
  private nextRecount = 0;

  constructor(private readonly snapshot: Snapshot) {
    const { page, overview, grouped, feedCursor } = snapshot;
    this.feedCursor = feedCursor;
    this.known = new Set(page.events.map(({ id }) => id));
    this.state = {
      rows: page.events,
      arrived: 0,
      waiting: [],
      olderCursor: page.next_cursor,
      overview,
      groups: grouped?.result,
    };
  }

  getState = (): StreamState => this.state;

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** Polls the feed until the returned function is called. The cursor stays, so a later call misses nothing. */
  follow(isReading: () => boolean): () => void {
    let following = true;
    const poll = async (): Promise<void> => {
      if (!following) return;
      const behind = await this.readFeed();
      if (!following) return;
      if (!isReading()) await this.showWaiting();
      void this.recount(isReading);
      setTimeout(poll, behind ? 0 : POLL_MS);
    };
    setTimeout(poll, POLL_MS);
    return () => void (following = false);
  }

  /** Shows what is waiting, with its counts, to a reader who asked for it. */
  async catchUp(): Promise<void> {
    await this.showWaiting();
    if (this.nextRecount !== Infinity) this.nextRecount = 0;
    await this.recount(() => false);
  }

  loadOlder = async (): Promise<void> => {
    const cursor = this.state.olderCursor;
    if (cursor === null || this.loadingOlder) return;
    this.loadingOlder = true;
    try {
      const { events, next_cursor } = await this.readPage(cursor);
      if (cursor !== this.state.olderCursor) return;
      const rows = [...this.state.rows, ...this.unseen(events)];
      this.update({ rows, olderCursor: next_cursor, olderError: undefined });
    } catch (error) {
      this.update({ olderError: messageOf(error) });
    } finally {
      this.loadingOlder = false;
    }
  };

  /** Gives whether the feed has more at once. */
  private async readFeed(): Promise<boolean> {
    if (this.state.waiting.length >= MAX_ARRIVALS) return false;
    const after = this.feedCursor;
    try {
      const query = { ...this.snapshot.filters, after, limit: String(FEED_PAGE) };
      const { events, cursor } = await read<FeedPage>("events/feed", query);
      if (after !== this.feedCursor) return false;
      this.feedCursor = cursor;
      const fresh = this.unseen(events);
      if (fresh.length > 0) this.update({ waiting: [...fresh, ...this.state.waiting].sort(newestFirst) });
      if (this.state.tailError) this.update({ tailError: undefined });
      return events.length === FEED_PAGE;
    } catch (error) {
      this.update({ tailError: messageOf(error) });
      return false;
    }
  }

  private async showWaiting(): Promise<void> {
    const { rows, waiting, arrived } = this.state;
    if (waiting.length === 0) return;
    this.countsAreStale = true;
    if (arrived + waiting.length >= MAX_ARRIVALS) return this.restart();
    this.update({ rows: [...waiting, ...rows], waiting: [], arrived: arrived + waiting.length });
  }

  private async restart(): Promise<void> {
    if (this.restarting) return;
    this.restarting = true;
    try {
      const { cursor } = await read<FeedPage>("events/feed", { after: "now" });
      const { events, next_cursor } = await this.readPage();
      this.feedCursor = cursor;
      this.known = new Set(events.map(({ id }) => id));
      this.update({ rows: events, olderCursor: next_cursor, waiting: [], arrived: 0, olderError: undefined });
    } catch (error) {
      this.update({ tailError: messageOf(error) });
    } finally {
      this.restarting = false;
    }
  }

  private async recount(isReading: () => boolean): Promise<void> {
    const { filters, grouped, limit } = this.snapshot;
    // New counts reorder the groups, so they wait for a reader as new rows do.
    const mustWait = (): boolean => grouped !== undefined && isReading();
    if (!this.countsAreStale || Date.now() < this.nextRecount || mustWait()) return;
    this.countsAreStale = false;
    this.nextRecount = Infinity;
    const started = Date.now();
    try {
      const [overview, groups] = await Promise.all([
        read<Overview>("overview", filters),
        grouped && read<EventGroups>("groups", { ...filters, by: grouped.by, limit: String(limit) }),
      ]);
      if (mustWait()) this.countsAreStale = true;
      else this.update({ overview, groups, countError: undefined });
    } catch (error) {
      this.countsAreStale = true;
      this.update({ countError: messageOf(error) });
    } finally {
      this.nextRecount = Date.now() + Math.max(RECOUNT_MS, REST_FACTOR * (Date.now() - started));
    }
  }

  private readPage(cursor?: string): Promise<EventPage> {
    return read("events", { ...this.snapshot.filters, limit: String(this.snapshot.limit), cursor });
  }

  private unseen(events: StoredEvent[]): StoredEvent[] {
    const fresh = events.filter(({ id }) => !this.known.has(id));
    for (const { id } of fresh) this.known.add(id);
    return fresh;
  }

  private update(changes: Partial<StreamState>): void {
    this.state = { ...this.state, ...changes };
    for (const listener of this.listeners) listener();
  }
}
