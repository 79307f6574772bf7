/** A tree of decoys, every plain thing that a job can do in it, and generated policies about it. */
import { mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import fc from "fast-check";
import { stringify } from "yaml";
import type { RunMode } from "@/lib/events/types";
import type { PolicyException } from "@/lib/policy/exception";

const FOLDERS = ["home", "scratch", "outside"].flatMap((top) =>
  ["", "/a", "/a/b", "/ab"].map((rest) => top + rest),
);
const FILES = FOLDERS.flatMap((folder) => [`${folder}/f`, `${folder}/keep`]);
const LINKS = { "links/to-a": "outside/a", "links/to-b": "scratch/a/b", "links/to-f": "home/ab/f" };
const SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc", "/proc"];

export interface Step {
  action: "read" | "list" | "write" | "create";
  path: string;
  real: string;
  exists: boolean;
}

/** Prints the errno of each step, or 0. */
export const JOB = `
import json, os, sys
FLAGS = {"read": os.O_RDONLY, "list": os.O_RDONLY | os.O_DIRECTORY, "write": os.O_WRONLY, "create": os.O_WRONLY | os.O_CREAT}
def attempt(step):
    try:
        descriptor = os.open(step["path"], FLAGS[step["action"]], 0o644)
        if step["action"] == "read": assert os.read(descriptor, 9) == b"decoy"
        elif step["action"] == "list": assert "f" in os.listdir(descriptor)
        else: os.write(descriptor, b"decoy")
        os.close(descriptor)
        return 0
    except OSError as error: return error.errno
    except AssertionError: return -1
print(json.dumps([attempt(step) for step in json.load(sys.stdin)]))`;

/** Makes the tree afresh. No step depends on another, so every run makes the same attempts. */
export function plantDecoys(root: string): Step[] {
  for (const top of ["home", "scratch", "outside", "links"])
    rmSync(join(root, top), { recursive: true, force: true });
  for (const folder of [...FOLDERS, "links"]) mkdirSync(join(root, folder));
  for (const file of FILES) writeFileSync(join(root, file), "decoy");
  for (const [link, target] of Object.entries(LINKS)) symlinkSync(join(root, target), join(root, link));

  const step = (action: Step["action"], name: string, exists = true): Step => {
    const path = join(root, name);
    return {
      action,
      path,
      exists,
      real: exists ? realpathSync(path) : join(realpathSync(dirname(path)), basename(path)),
    };
  };
  const onFile = (file: string) => [step("read", file), step("write", file)];
  return [
    ...[...FOLDERS, "links/to-a", "links/to-b"].flatMap((folder, index) => [
      step("list", folder),
      ...onFile(`${folder}/f`),
      ...onFile(`${folder}/keep`),
      step("read", `${folder}/missing`, false),
      step("create", `${folder}/new-${index}`, false),
    ]),
    ...onFile("links/to-f"),
  ];
}

const some = (names: string[], maxLength: number) =>
  fc.uniqueArray(fc.constantFrom(...names), { maxLength, size: "max" });

function listsOver(names: string[], most: number) {
  const list = some(names, most);
  return fc.record({
    readable: list,
    unreadable: list,
    quiet: list,
    writable: list,
    readOnly: list,
    guarded: list,
    low: list,
    high: list,
    critical: list,
  });
}

const PLACES = [...FOLDERS, ...FOLDERS, ...FILES];

const rules = fc.record({
  base: fc.constantFrom("default", "none"),
  lists: listsOver(PLACES, 3),
  patterns: some(["keep", "b/f", "*/ab/f"], 1),
  quarantineAt: fc.constantFrom("low", "medium", "high", "critical"),
  exceptions: fc.array(fc.tuple(fc.constantFrom("read", "write"), fc.constantFrom(...PLACES)), {
    maxLength: 2,
  }),
});

/** Two policies name the same links, since a run records only where its own policy's links lead. */
export const policyPairs = fc.record({
  first: rules,
  second: rules,
  links: listsOver(Object.keys(LINKS), 1),
});

type Pair = typeof policyPairs extends fc.Arbitrary<infer Value> ? Value : never;

export interface DecoyPolicy {
  yaml: string;
  exceptions: PolicyException[];
}

/** When it is enforced, nothing is rated high enough to stop the job, so that every step is made. */
export function writePolicy(
  own: Pair["first"],
  links: Pair["links"],
  root: string,
  mode: RunMode,
): DecoyPolicy {
  const spell = (name: string) =>
    name
      .replace(/^home/, "~")
      .replace(/^scratch/, ".")
      .replace(/^(?=\w)/, `${root}/`);
  const list = (key: keyof Pair["links"]) => [...own.lists[key], ...links[key]].map(spell);
  const yaml = stringify({
    version: 1,
    extends: own.base,
    fs_reads: {
      allowed_prefixes: [...SYSTEM, ...list("readable")],
      blocked_prefixes: list("unreadable"),
      quiet_prefixes: list("quiet"),
    },
    fs_writes: {
      allowed_prefixes: list("writable"),
      blocked_prefixes: list("readOnly"),
      protected_paths: [...list("guarded"), ...own.patterns],
    },
    severity_rules: {
      low: { paths: list("low") },
      high: { paths: list("high") },
      ...(mode === "dry-run" && { critical: { paths: list("critical") } }),
    },
    quarantine_at: mode === "dry-run" ? own.quarantineAt : "critical",
  });
  const exceptions = own.exceptions.map(([kind, name], index) => ({
    id: `exception-${index}`,
    kind,
    target: spell(name),
    expires_at: null,
  }));
  return { yaml, exceptions };
}
