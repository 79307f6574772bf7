import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, utimesSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { deliverLeftovers } from "@/collectors/delivery/leftovers";
import { Outbox } from "@/collectors/delivery/outbox";
import { describeSetAside, setAside } from "@/collectors/delivery/set-aside";
import { folderSize } from "@/collectors/delivery/usage";
import { range, startDelivery } from "../support/delivery";
import { refuse, startFakeConsole } from "../support/fake-console";
import { assertOnlyLoopback } from "../support/namespace";
import { temporaryFolder } from "../support/temporary-folder";

beforeAll(assertOnlyLoopback);

const MIB = 2 ** 20;

async function setUp(disk = temporaryFolder()) {
  const server = await startFakeConsole();
  const spoolFolder = join(disk, "spool");
  const config = { ...server.config, spoolMaxBytes: 2 * MIB };
  return {
    server,
    spoolFolder,
    start: () => startDelivery(config, spoolFolder),
    flush: () => deliverLeftovers({ config, spoolFolder, report: () => {} }),
    eventsOf: (id) => server.batches.filter(({ run }) => run.id === id).flatMap(({ events }) => events),
  };
}

function smallDisk() {
  const disk = temporaryFolder();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]);
  onTestFinished(() => void execFileSync("umount", [disk]));
  const fill = () =>
    expect(() => writeFileSync(join(disk, "filler"), Buffer.alloc(16 * MIB))).toThrow("ENOSPC");
  return { disk, fill };
}

test("collectors share the cap, info gives way first, and each run counts its loss exactly", async () => {
  const { server, spoolFolder, start, flush, eventsOf } = await setUp();
  await server.stop();
  const runs = range(1, 4).map(start);
  for (let turn = 0; turn < 100; turn++) for (const run of runs) run.emit(100);
  for (const run of runs) run.emit(100, "medium");
  for (const run of runs) run.emit(1, "critical");
  await Promise.all(runs.map((run) => run.finish()));
  expect(folderSize(spoolFolder)).toBeGreaterThan(1.6 * MIB);
  expect(folderSize(spoolFolder)).toBeLessThan(2 * MIB);

  await server.restart();
  await flush();
  for (const { id, problems } of runs) {
    const events = eventsOf(id);
    const lost = 10_000 - events.filter(({ severity }) => severity === "info").length;
    expect(server.seqsOf(id)).toEqual(expect.arrayContaining(range(10_001, 10_102)));
    expect(events.at(-1)).toMatchObject({
      path_or_addr: "events_lost",
      message: expect.stringContaining(`(info: ${lost})`),
    });
    expect(server.batches.findLast(({ run }) => run.id === id).run.last_seq).toBe(10_102);
    expect(problems).toContainEqual(expect.stringContaining("its cap is 2M"));
  }
});

test("a flood of critical events is bounded too, and leaves room for another run's violation", async () => {
  const { server, spoolFolder, start, flush } = await setUp();
  await server.stop();
  const [flood, other] = [start(), start()];
  flood.emit(40_000, "high");
  await flood.finish();
  other.emit(1, "critical");
  expect(await other.finish()).toEqual({ undelivered: 1, spooled: 1 });
  expect(folderSize(spoolFolder)).toBeLessThan(2.25 * MIB);
  await server.restart();
  await flush();
  expect(server.seqsOf(flood.id).at(-1)).toBe(40_001);
});

test("with the console up, a spool that others have filled loses nothing", async () => {
  const { server, spoolFolder, start } = await setUp();
  mkdirSync(spoolFolder);
  writeFileSync(join(spoolFolder, "others"), Buffer.alloc(2 * MIB));
  const run = start();
  run.emit(8000);
  expect(await run.finish()).toEqual({ undelivered: 0, spooled: 0 });
  expect(server.seqsOf(run.id)).toEqual(range(1, 8000));
});

test("a job that fills the disk while the console is down hides neither its violation nor the loss", async () => {
  const { disk, fill } = smallDisk();
  const { server, start, flush, eventsOf } = await setUp(disk);
  await server.stop();
  const run = start();
  fill();
  run.emit(70_000);
  await Promise.resolve();
  run.emit(1, "critical");
  await run.finish();

  await server.restart();
  await flush();
  expect(eventsOf(run.id).filter(({ severity }) => severity !== "info")).toMatchObject([
    { seq: 70_001, path_or_addr: "spool_full" },
    { seq: 70_002, severity: "critical" },
    { seq: 70_003, path_or_addr: "events_lost" },
  ]);
  expect(server.batches.at(-1).run.last_seq).toBe(70_003);
});

test("a refused batch blocks no other when there is no room to set it aside", async () => {
  const { disk, fill } = smallDisk();
  const { server, start } = await setUp(disk);
  server.handle = (call) => (call.batch.events[0]?.seq === 1 ? refuse(call.response) : server.accept(call));
  const run = start();
  run.emit(3);
  fill();
  await vi.waitFor(
    () => expect(run.problems).toContainEqual(expect.stringContaining("No copy could be kept")),
    60_000,
  );
  run.emit(2);
  await run.finish();
  expect(server.seqsOf(run.id)).toEqual([4, 5]);
});

test("a refusal that displaces an earlier copy is reported too", async () => {
  const { server, start } = await setUp();
  server.handle = (call) => (call.batch.events.length > 0 ? refuse(call.response) : server.accept(call));
  const run = start();
  run.emit(2000);
  await vi.waitFor(() => expect(run.problems).toHaveLength(1), 60_000);
  run.emit(2000);
  await run.finish();
  expect(run.problems).toEqual([
    expect.stringMatching(/A copy is kept in \S+$/),
    expect.stringContaining("1 older item"),
  ]);
});

test("events that keep arriving in memory do not hold up those on disk", () => {
  const spoolFolder = temporaryFolder();
  writeFileSync(join(spoolFolder, "others"), Buffer.alloc(1.7 * MIB, 1));
  const config = { url: "http://console.test", token: "", spoolMaxBytes: 2 * MIB };
  const outbox = new Outbox({ spoolFolder, config, run: { id: "run" } as any }, () => {});
  onTestFinished(() => outbox.close(true));
  outbox.add(['{"severity":"high"}'], true);
  const sent = range(1, 2).map(() => {
    outbox.add(['{"severity":"info"}'], false);
    expect(outbox.hasUnspooled).toBe(true);
    const batch = outbox.next(MIB);
    batch.acknowledge();
    return batch.parts.join();
  });
  expect(sent).toContain('{"severity":"high"}');
});

test("set-aside keeps the newest that fit in a tenth of the cap, and says what it holds", () => {
  const spool = { folder: temporaryFolder(), maxBytes: 10 * MIB };
  const folder = join(spool.folder, "set-aside");
  expect(describeSetAside(spool.folder)).toBeUndefined();
  const notes = range(1, 4).map((age) => {
    const note = setAside(spool, `run${age}`, "json", Buffer.alloc(0.4 * MIB, age)).sentence;
    utimesSync(/kept in (\S+)\./.exec(note)![1], age, age);
    return note;
  });
  expect(
    readdirSync(folder)
      .sort()
      .map((name) => readFileSync(join(folder, name))[0]),
  ).toEqual([3, 4]);
  expect(notes.map((note) => note.includes("1 older item"))).toEqual([false, false, true, true]);
  expect(describeSetAside(spool.folder)).toContain("holds 2 items (819.2K)");
});

test("a folder that a killed collector left without a header is deleted, but not while it may be new", async () => {
  const { spoolFolder, flush } = await setUp();
  for (const name of ["run-1-old", "run-2-new"]) mkdirSync(join(spoolFolder, name), { recursive: true });
  utimesSync(join(spoolFolder, "run-1-old"), 1, 1);
  expect(await flush()).toMatchObject({ runs: 0, events: 0, left: [] });
  expect(readdirSync(spoolFolder).filter((name) => name.startsWith("run-"))).toEqual(["run-2-new"]);
});
