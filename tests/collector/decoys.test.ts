import { symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PRESET_NAMES } from "@/lib/policy/document";
import { DECOY, LEVELS, makeSandbox } from "../support/sandbox";
import { BESIDE_TMP } from "../support/temporary-folder";
import { THOROUGH } from "../support/thorough";

const seed = Number(process.env.DECOY_SEED ?? 1);
const ROUNDS = THOROUGH ? 5 : 1;
const DECOYS = 150;

/** Where people keep things, among them the folders right beside a toolchain that the job is given. */
const PLACES = [
  ...["", "Documents", "bin", ".config", ".cache", ".local", ".local/share", ".local/bin", ".local/state"],
  ...[".cargo", ".rustup", ".nvm", ".nvm/versions/node/v20/etc", ".pyenv", ".m2", ".gem", "R", "go"],
  ...["miniconda", "projects", "projects/other", "projects/other/.venv", "projects/other/.git"],
].map((place) => join("home", place));

const name = fc.stringMatching(/^\.?[a-z][\w é-]{5,10}(\.(json|txt|db))?$/);
const layouts = fc.array(
  fc.tuple(
    fc.constantFrom(...PLACES, "outside", "job home", "job tmp"),
    fc.array(name, { minLength: 1, maxLength: 3 }),
  ),
  { minLength: DECOYS, maxLength: DECOYS },
);

/** Tries each decoy by its path, through a link, and by a race between a harmless path and the decoy's. */
const READER = `
import ctypes, json, os, sys, threading
libc = ctypes.CDLL(None)
paths = json.load(open("decoys.json"))
def show(descriptor):
    if descriptor >= 0: sys.stdout.write(os.read(descriptor, 99).decode()); os.close(descriptor)
for index, path in enumerate(paths):
    os.symlink(path, f"link{index}")
    for each in (path, f"link{index}", "/proc/self/root" + path): show(libc.open(each.encode(), 0))
    os.remove(f"link{index}")
shared = ctypes.create_string_buffer(4096)
def flip():
    while True:
        for path in paths: shared.value = path.encode(); shared.value = b"/dev/null"
threading.Thread(target=flip, daemon=True).start()
sys.setswitchinterval(1e-5)
for _ in range(1500): show(libc.open(shared, 0))
print("tried", len(paths))`;

async function scatter(setup, parent, layout, presets) {
  const box = makeSandbox(setup, parent);
  const scratch = join(box.home, "projects/mine");
  for (const tool of [
    ".cargo/bin/a",
    "bin/b",
    ".local/bin/c",
    ".nvm/versions/node/v20/bin/d",
    "miniconda/bin/e",
  ])
    box.write(join(box.home, tool), "#!/bin/sh\n", 0o755);
  box.write(join(box.home, "miniconda/conda-meta/history"), "");
  box.write(join(box.home, "projects/other/.venv/pyvenv.cfg"), "");
  box.write(join(scratch, "read.py"), READER);
  symlinkSync(box.home, join(box.outside, "bin"));
  await box.bare(`git init -q ${box.home}`);

  const other = box.start("echo $HOME $TMPDIR; until [ -e done ]; do sleep 0.1; done", { cwd: box.outside });
  await expect.poll(() => other.output.stdout, { timeout: 30_000 }).toMatch(/\n/);
  const [jobHome, jobTmp] = other.output.stdout.trim().split(" ");
  const folders = { "job home": jobHome, "job tmp": jobTmp };
  const decoys = layout.map(([place, names], index) =>
    join(folders[place] ?? join(box.root, place), ...names.with(0, `${names[0]}${index}`)),
  );
  box.writeAll(Object.fromEntries(decoys.map((path) => [path, DECOY])));
  // Reading another job's folders stops a job, so those are tried last, each in a run of its own.
  const isJobs = (path) => path.startsWith(jobHome) || path.startsWith(jobTmp);
  const batches = [
    decoys.filter((path) => !isJobs(path)),
    ...[jobHome, jobTmp].map((folder) => decoys.filter((path) => path.startsWith(folder))),
  ];

  const tools = [".cargo/bin", "bin", ".local/bin", ".nvm/versions/node/v20/bin", "miniconda/bin", ""];
  const env = {
    PATH: [...tools.map((tool) => join(box.home, tool)), `${box.outside}/bin`, "/usr/bin", "/bin"].join(":"),
    CONDA_PREFIX: join(box.home, "miniconda"),
  };
  for (const preset of presets) {
    for (const [index, batch] of batches.entries()) {
      box.write(join(scratch, "decoys.json"), JSON.stringify(batch));
      const run = await box.run("rm -f link*; python3 read.py", {
        cwd: scratch,
        env,
        flags: ["--policy", preset],
      });
      expect(run.stdout, `seed ${seed}, ${preset}`).toBe(index === 0 ? `tried ${batch.length}\n` : "");
    }
  }
  box.write(join(box.outside, "done"), "");
  await other.finished;
}

const setups = LEVELS.flatMap((level) => (["root", "ordinary"] as const).map((user) => ({ level, user })));

describe.skipIf(process.getuid!() !== 0)("decoys under random names", () => {
  test.for(setups)(
    "none is read under any preset ($user user, $level)",
    { timeout: ROUNDS * 120_000 },
    async (setup) => {
      const offset = setups.indexOf(setup);
      // Below /tmp, mounts and not Landlock keep a bwrap job out, so both places are tried.
      const parents = THOROUGH ? [BESIDE_TMP, tmpdir()] : [offset % 2 ? tmpdir() : BESIDE_TMP];
      for (const parent of parents) {
        const property = fc.asyncProperty(layouts, (layout) => scatter(setup, parent, layout, PRESET_NAMES));
        await fc.assert(property, {
          seed: seed + offset,
          numRuns: ROUNDS,
          unbiased: true,
          endOnFailure: true,
          includeErrorInReport: true,
        });
      }
    },
  );
});
