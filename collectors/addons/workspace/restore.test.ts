import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { makeFifo } from "@/collectors/linux/file-calls";
import { temporaryFolder } from "@/tests/support/temporary-folder";
import { THOROUGH } from "@/tests/support/thorough";
import { bytesOf, readTree } from "@/tests/support/trees";
import { Workspace } from "./workspace";

afterEach(() => vi.unstubAllEnvs());

// Few names, so that changes meet what is there. Two are not UTF-8, and one is a real U+FFFD.
const name = fc.constantFrom("a", "b", ".hidden", "sp ace\n", "\xff", "\xfe", "\xef\xbf\xbd", "-\\");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const rights = fc.constantFrom(0o755, 0o700, 0o555, 0o500, 0o2775, 0o4755);
const content = fc.oneof(
  { weight: 5, arbitrary: fc.uint8Array({ maxLength: 8 }) },
  { weight: 1, arbitrary: fc.constantFrom(2 ** 16, 2 ** 20 + 1).map((size) => new Uint8Array(size)) },
);
const step = fc.record({
  kind: fc.constantFrom(
    "file",
    "file",
    "folder",
    "link",
    "escape",
    "hard",
    "fifo",
    "remove",
    "chmod",
    "forge",
  ),
  path,
  other: path,
  rights,
  content,
});
const steps = fc.array(step, { maxLength: 25, size: "max" });

/** Links lead only to the decoys, and no step follows one. */
function apply(root, decoys, { kind, path, other, rights, content }) {
  const full = bytesOf(join(root, path));
  const statusOf = (part) => fs.lstatSync(bytesOf(join(root, part)), { throwIfNoEntry: false });
  const names = path.split("/");
  for (let depth = 1; depth < names.length; depth++) {
    const parent = names.slice(0, depth).join("/");
    if (!statusOf(parent)) fs.mkdirSync(bytesOf(join(root, parent)));
    else if (!statusOf(parent)!.isDirectory()) return;
  }
  const status = statusOf(path);
  const isOwnFile = status?.isFile() && status.nlink === 1;
  if (kind === "chmod") return void ((isOwnFile || status?.isDirectory()) && fs.chmodSync(full, rights));
  if (kind === "forge") {
    if (!isOwnFile) return;
    fs.writeFileSync(
      full,
      fs.readFileSync(full).map((byte) => byte + 1),
    );
    return fs.utimesSync(full, status!.atime, status!.mtime);
  }
  fs.rmSync(full, { recursive: true, force: true });
  if (kind === "file") fs.writeFileSync(full, content, { mode: rights });
  if (kind === "folder") fs.mkdirSync(full, rights);
  if (kind === "fifo") makeFifo(full);
  if (kind === "link") fs.symlinkSync(bytesOf(other), full);
  if (kind === "escape") fs.symlinkSync(content.length % 2 ? decoys : join(decoys, "a"), full);
  if (kind === "hard") fs.linkSync(join(decoys, "a"), full);
}

const withoutTimes = (text?: string) => text?.replace(/^(\d+ \w+) \d+$/, "$1");

test("for any tree and changes, diff names them, restore gives the tree back, and its undo the changes", async () => {
  const base = temporaryFolder();
  vi.stubEnv("SANDBOX_AUDIT_HOME", join(base, "collector"));
  const property = fc.asyncProperty(steps, steps, async (building, changing) => {
    const root = join(fs.mkdtempSync(join(base, "case-")), "job");
    const decoys = join(dirname(root), "decoys");
    for (const folder of [root, decoys]) fs.mkdirSync(folder);
    fs.writeFileSync(join(decoys, "a"), "decoy");
    const untouched = readTree(decoys);
    const workspace = new Workspace(root);
    const play = (list) => {
      for (const each of list) {
        try {
          apply(root, decoys, each);
        } catch (error: any) {
          // Unless root runs this, a read-only folder refuses some steps.
          if (error.code !== "EACCES") throw error;
        }
      }
      return readTree(root);
    };

    const original = play(building);
    const { id } = await workspace.snapshot();
    const changed = play(changing);
    const differing = Object.keys({ ...original, ...changed }).filter(
      (key) => withoutTimes(original[key]) !== withoutTimes(changed[key]),
    );
    expect(await workspace.diff()).toHaveLength(differing.length);

    const { undo, problems } = await workspace.restore(id);
    expect([readTree(root), problems]).toEqual([original, []]);
    await workspace.restore(undo.id);
    expect(readTree(root)).toEqual(changed);
    expect(readTree(decoys)).toEqual(untouched);
    execFileSync("chmod", ["-R", "u+rwX", root]);
  });
  await fc.assert(property, { seed: 20270105, numRuns: THOROUGH ? 500 : 25 });
});
