import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { EventStream, MAX_ARRIVALS } from "./event-stream";

const LIMIT = 3;

/** In the order of arrival, which is the feed's. A cursor is a place in it. */
let stored: { id: number; ts: string }[];
let down: boolean;
let reading: boolean;

function store(...seconds: number[]) {
  for (const second of seconds)
    stored.push({ id: stored.length + 1, ts: new Date(second * 1000).toISOString() });
}

function listPage(before?: string | null) {
  const older = stored.filter(({ ts }) => !before || ts < before).sort((a, b) => b.ts.localeCompare(a.ts));
  return { events: older.slice(0, LIMIT), next_cursor: older.length > LIMIT ? older[LIMIT - 1]!.ts : null };
}

function answer({ pathname, searchParams: query }: URL) {
  if (pathname.endsWith("overview")) return { total: stored.length };
  if (!pathname.endsWith("feed")) return listPage(query.get("cursor"));
  const after = query.get("after") === "now" ? stored.length : Number(query.get("after"));
  const events = stored.slice(after, after + Number(query.get("limit")));
  return { events, cursor: String(after + events.length) };
}

function open(feedCursor = stored.length) {
  const snapshot = {
    filters: {},
    limit: LIMIT,
    feedCursor: String(feedCursor),
    page: listPage(),
    overview: {},
  };
  const stream = new EventStream(snapshot as any);
  return {
    stream,
    stop: stream.follow(() => reading),
    ids: () => stream.getState().rows.map(({ id }) => id),
  };
}

const twoSeconds = () => vi.advanceTimersByTimeAsync(2000);

beforeEach(() => {
  [stored, down, reading] = [[], false, false];
  vi.useFakeTimers();
  vi.stubGlobal("fetch", async (path: string) => {
    if (down) throw new TypeError("Failed to fetch");
    return { ok: true, json: async () => answer(new URL(path, "http://console.test")) };
  });
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test("an event shows within two seconds, once, though both the feed and a page carry it", async () => {
  store(10, 20, 30, 40, 50);
  const { stream, ids } = open(4);
  store(15);
  await twoSeconds();
  expect(ids()).toEqual([6, 5, 4, 3]);
  await stream.loadOlder();
  expect(ids()).toEqual([6, 5, 4, 3, 2, 1]);
  expect(stream.getState().overview.total).toBe(6);
});

test("rows hold still for a reader", async () => {
  store(1);
  const { stream, ids } = open();
  reading = true;
  store(2, 3);
  await twoSeconds();
  expect([ids(), stream.getState().waiting.length]).toEqual([[1], 2]);
  await stream.catchUp();
  expect(ids()).toEqual([3, 2, 1]);
});

test("neither an outage nor a pause loses an event", async () => {
  const { stream, stop, ids } = open();
  down = true;
  store(1);
  await twoSeconds();
  expect(stream.getState().tailError).toMatch(/^The console did not answer\./);
  stop();
  down = false;
  store(2);
  await twoSeconds();
  expect(ids()).toEqual([]);
  stream.follow(() => false);
  await twoSeconds();
  expect([ids(), stream.getState().tailError]).toEqual([[2, 1], undefined]);
});

test("a flood takes bounded memory, and the list then starts from its newest event", async () => {
  const { stream, ids } = open();
  reading = true;
  const size = 3 * MAX_ARRIVALS;
  store(...Array.from({ length: size }, (_, index) => index));
  await twoSeconds();
  expect(stream.getState().waiting).toHaveLength(MAX_ARRIVALS);
  reading = false;
  await twoSeconds();
  await stream.loadOlder();
  expect(ids()).toEqual([0, 1, 2, 3, 4, 5].map((back) => size - back));
});
