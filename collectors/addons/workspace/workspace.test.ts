import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { diffText } from "@/lib/text/diff";
import { temporaryFolder } from "@/tests/support/temporary-folder";
import { readTree } from "@/tests/support/trees";
import { FileIndex } from "./file-index";
import { Pace } from "./pace";
import { restoreSnapshot } from "./restore";
import { Store } from "./store";
import { Workspace } from "./workspace";

afterEach(() => vi.unstubAllEnvs());

function setUp(home = "collector") {
  const base = temporaryFolder();
  vi.stubEnv("SANDBOX_AUDIT_HOME", join(base, home));
  const at = (path) => join(base, path);
  const write = (path, text) => {
    fs.mkdirSync(dirname(at(path)), { recursive: true });
    fs.writeFileSync(at(path), text);
  };
  write("job/a", "one\n");
  write("decoys/a", "decoy");
  return {
    at,
    write,
    read: (path) => fs.readFileSync(at(path), "utf8"),
    workspace: new Workspace(at("job")),
  };
}

const hashOf = (text) => createHash("sha256").update(text).digest("hex");
const folder = (path) => ({ path, type: "folder", mode: 0o755 });
const file = (path, more = {}) => ({
  path,
  type: "file",
  mode: 0o644,
  size: 1,
  mtime_ms: 0,
  hash: hashOf("x"),
  ...more,
});
const link = (path, target) => ({ path, type: "link", mode: 0o777, target });
function archive(entries, content = "x", head = {}) {
  const lines = [
    { format: "sandbox-audit snapshot", version: 1, entries: entries.length + 1, ...head },
    folder("."),
    ...entries,
  ];
  return gzipSync(lines.map((line) => `${JSON.stringify(line)}\n`).join("") + content);
}

test("a change that keeps a file's size and mtime is seen", async () => {
  const { at, write, workspace } = setUp();
  fs.utimesSync(at("job/a"), 1000, 1000);
  await sleep(60);
  const first = await workspace.snapshot();
  expect((await workspace.snapshot()).tree).toBe(first.tree);
  write("job/a", "two\n");
  fs.utimesSync(at("job/a"), 1000, 1000);
  expect(await workspace.diff({ patch: true })).toEqual([
    { path: "a", change: "modified", type: "file", size: 4, diff: "@@ -1,1 +1,1 @@\n-one\n+two\n" },
  ]);
});

test.each([
  [5000.5, 5010],
  [5000, 6900],
])(
  "a file changed at %d and read at %d could change again unseen, so it is not indexed",
  (ctimeMs, seenAtMs) => {
    const { at } = setUp();
    const open = () => new FileIndex(Store.open(), at("job"), {});
    const [index, status] = [open(), { ino: 1, size: 1, mtimeMs: 1, ctimeMs } as fs.Stats];
    index.learn(status, seenAtMs, "hash");
    index.save("tree");
    expect(open().hashOf(status)).toBeUndefined();
  },
);

test("the collector's folders inside a workspace are private, and neither saved nor restored", async () => {
  const { at, write, read, workspace } = setUp("job/deep/collector");
  write("job/deep/collector/config/token", "first");
  const snapshot = await workspace.snapshot();
  expect(snapshot).toMatchObject({ files: 1, left_out: 0 });
  expect(fs.statSync(at("job/deep/collector/workspaces")).mode & 0o777).toBe(0o700);
  write("job/deep/collector/config/token", "second");
  write("job/deep/collector/spool/new", "event");
  expect(await workspace.diff()).toEqual([]);
  expect((await workspace.restore(snapshot.id)).problems).toEqual([]);

  const planted = ["deep", "deep/collector", "deep/collector/policies"].map(folder);
  for (const entries of [
    [...planted, file("deep/collector/policies/p")],
    [link("deep", at("decoys")), file("f")],
    [file("f")],
  ]) {
    write("hostile", archive(entries));
    await workspace.restore((await workspace.import(at("hostile"))).id);
    expect(["config/token", "spool/new"].map((path) => read(`job/deep/collector/${path}`))).toEqual([
      "second",
      "event",
    ]);
    expect(fs.existsSync(at("job/deep/collector/policies"))).toBe(false);
  }
});

test("a restore follows no link that took the folder's place, and makes a lost folder again", async () => {
  const { at, read, workspace } = setUp();
  const { id } = await workspace.snapshot();
  fs.rmSync(at("job"), { recursive: true });
  fs.symlinkSync(at("decoys"), at("job"));
  await expect(workspace.restore(id)).rejects.toThrow(/leads through a link/);
  await expect(new Workspace(at("job")).restore(id)).rejects.toThrow(/not of .*decoys/);
  fs.rmSync(at("job"));
  await workspace.restore(id);
  expect([read("job/a"), read("decoys/a")]).toEqual(["one\n", "decoy"]);
});

test("what changes during a restore is left, and a link that appears is not followed", async () => {
  const { at, write, read, workspace } = setUp();
  write("job/sub/a", "old");
  const snapshot = await workspace.snapshot();
  for (const path of ["job/a", "job/sub/a", "job/new/b"]) write(path, "saved");
  const onSaved = () => {
    for (const path of ["job/a", "job/new/late"]) write(path, "not saved");
    fs.rmSync(at("job/sub"), { recursive: true });
    fs.symlinkSync(at("decoys"), at("job/sub"));
  };
  const { problems } = await restoreSnapshot(Store.open(), snapshot, new Pace(), { onSaved });
  expect(problems.map(({ path }) => path)).toEqual(["a", "new", "sub"]);
  expect(["job/a", "job/new/late", "decoys/a"].map(read)).toEqual(["not saved", "not saved", "decoy"]);
});

test("a socket is listed, and a restore says that it cannot make one", async () => {
  const { at, workspace } = setUp();
  const server = createServer().listen(at("job/socket"));
  await once(server, "listening");
  const { id } = await workspace.snapshot();
  await once(server.close(), "close");
  expect(await workspace.diff()).toEqual([{ path: "socket", change: "deleted", type: "special" }]);
  expect((await workspace.restore(id)).problems).toEqual([
    { path: "socket", message: expect.stringMatching(/socket/) },
  ]);
});

test("a damaged store changes nothing, and a later format is refused", async () => {
  const { write, read, workspace } = setUp();
  const { id } = await workspace.snapshot();
  write("job/a", "new");
  fs.writeFileSync(Store.open().objectPath(hashOf("one\n")), "bad\n");
  await expect(workspace.restore(id)).rejects.toThrow(/its copy of a is missing or has changed/);
  expect(read("job/a")).toBe("new");
  write("collector/workspaces/format", "sandbox-audit workspaces 2\n");
  await expect(workspace.list()).rejects.toThrow(/later release/);
});

test.each([
  [archive([file("../decoys/a")]), /entry 2 has a path that is not a plain name/],
  [archive([file("/a")]), /not a plain name/],
  [archive([file("\udcc3\udca9")]), /not a plain name/],
  [archive([link("l", "../decoys"), file("l/a")]), /entry 3 does not lie in a listed folder/],
  [archive([link("l", "../decoys"), folder("l")]), /repeats a path/],
  [archive([file("a", { hash: "../../format" })]), /malformed/],
  [archive([file("a", { size: 2 ** 52 })]), /has room for/],
  [archive([file("a")], "y"), /its copy of a is damaged/],
  [archive([file("a")], "xx"), /goes on after/],
  [archive([file("a")], "x", { version: 2 }), /later release/],
  [archive([file("a")]).subarray(0, -4), /cut short/],
  [Buffer.from("text"), /not a file that/],
  [Buffer.alloc(0), /not a file that/],
])("a hostile or broken export is refused (%#)", async (bytes, message) => {
  const { at, write, workspace } = setUp();
  write("hostile", bytes);
  await expect(workspace.import(at("hostile"))).rejects.toThrow(message);
  expect([await workspace.list(), fs.readdirSync(at("collector/workspaces/objects"))]).toEqual([[], []]);
});

test("an export gives the same tree in another store, but never an owner or a set-id program", async () => {
  const { at, write, workspace } = setUp();
  write("job/large", Buffer.alloc(3 * 2 ** 20, "abc"));
  write("job/sub/same", "one\n");
  await workspace.export((await workspace.snapshot()).id, at("export"));
  vi.stubEnv("SANDBOX_AUDIT_HOME", at("elsewhere"));
  const copy = new Workspace(at("copy"));
  const { id } = await copy.import(at("export"));
  await expect(workspace.create({ from: id })).rejects.toThrow(/not empty/);
  await copy.create({ from: id });
  expect(readTree(at("copy"))).toEqual(readTree(at("job")));

  write(
    "hostile",
    archive([file("a", { mode: 0o6755, owner: [12345, 12345] })], "x", { folder: at("decoys") }),
  );
  await copy.restore((await copy.import(at("hostile"))).id);
  expect(fs.statSync(at("copy/a"))).toMatchObject({ mode: 0o100755, uid: process.getuid!() });
});

test("cleanup goes by age, and waits for a snapshot that relies on old objects", async () => {
  const { at, write, read, workspace } = setUp();
  write("job/gone", "only in the first");
  const old = await workspace.snapshot();
  fs.rmSync(at("job/gone"));
  write("job/z", "new");
  await sleep(2);
  expect((await Workspace.cleanup()).removed).toEqual([]);
  expect((await Workspace.cleanup({ olderThanMs: 0, dryRun: true })).removed).toEqual([old]);

  let cleaning;
  const fresh = await workspace.snapshot({
    onProgress: () => (cleaning ??= Workspace.cleanup({ olderThanMs: 0 })),
  });
  expect((await cleaning).removed).toEqual([old]);
  expect(Store.open().readWhole(hashOf("only in the first"))).toBeUndefined();
  fs.rmSync(at("job/a"));
  await workspace.restore(fresh.id);
  expect(read("job/a")).toBe("one\n");
});

test("a text that differs throughout is shown as replaced", () => {
  const lines = (word) => Array.from({ length: 400 }, (_, index) => `${word}${index}`).join("\n");
  expect(diffText(lines("a"), lines("b"))).toMatch(/^@@ -1,400 \+1,400 @@\n-a0\n[^]*\n\+b399\n\\ No newline/);
  expect(diffText("", "new\n")).toBe("@@ -0,0 +1,1 @@\n+new\n");
});

test.each(fs.readdirSync("tests/fixtures").filter((name) => /^\d/.test(name)))(
  "the snapshots and the export of %s open",
  async (release) => {
    const { at } = setUp();
    const fixture = (name) => join("tests/fixtures", release, name);
    const { id, tree } = JSON.parse(fs.readFileSync(fixture("workspace.json"), "utf8"));
    fs.cpSync(fixture("workspaces"), at("collector/workspaces"), { recursive: true });
    await new Workspace(at("stored")).create({ from: id });
    vi.stubEnv("SANDBOX_AUDIT_HOME", at("elsewhere"));
    const imported = new Workspace(at("imported"));
    await imported.restore((await imported.import(fixture("workspace.snapshot"))).id);
    expect([readTree(at("stored")), readTree(at("imported"))]).toEqual([tree, tree]);
  },
);
