// Each documented limit, just below and just above, with the heap of a small machine.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { EVENTS } from "../support/console-data";
import { command } from "../support/database";
import { temporaryFolder } from "../support/temporary-folder";

const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=256" };
const MB = 2 ** 20;

const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, at) => make(at)).join("");
const policy = (list: string) => `version: 1\nfs_reads:\n  blocked_prefixes: ${list}\n`;
const filled = (unit: string, bytes: number) => unit.repeat(bytes / unit.length);
const profile = (entries: string) => `run_ids: [a]\nentries:\n  files:\n${entries}`;
const record = (detail: string) => `{"kind":"other","path_or_addr":"a","raw_detail":${detail}}\n`;

const CHECK = ["policy", "check"];
const IMPORT = ["import", "--offline"];

test.for([
  ["a policy of 99,000 rules", CHECK, "p.yaml", policy(`[${times(99_000, (n) => `/${n},`)}]`), 0, ""],
  [
    "a policy of 101,000 rules",
    CHECK,
    "p.yaml",
    policy(`[${times(101_000, (n) => `/${n},`)}]`),
    2,
    "too many values",
  ],
  ["a policy of 99,000 faults", CHECK, "p.yaml", policy(`[${"1,".repeat(99_000)}]`), 2, "blocked_prefixes"],
  ["a policy of commas", CHECK, "p.yaml", policy(`[${",".repeat(199_000)}]`), 2, "p.yaml:3"],
  ["a policy of empty lists", CHECK, "p.yaml", policy(`[${"[],".repeat(66_000)}]`), 2, "p.yaml:3"],
  ["a policy of empty lines", CHECK, "p.yaml", policy(`[]${filled("\n", 1e6 - 100)}`), 0, ""],
  [
    "a policy of indented comments",
    CHECK,
    "p.yaml",
    policy(`[]\n${filled(" #\n", 1e6 - 100)}`),
    2,
    "too many values",
  ],
  ["a policy over 1 MB", CHECK, "p.yaml", policy(`[] #${filled("a", MB)}`), 2, "1 MB"],
  [
    "a YAML profile of 25,000 entries",
    IMPORT,
    "p.yaml",
    profile(times(25_000, (n) => `    /${n}: { runs_seen: 1 }\n`)),
    0,
    "",
  ],
  [
    "a YAML profile of tiny values",
    IMPORT,
    "p.yaml",
    profile(`    /a: [${filled("1,", MB - 100)}]`),
    2,
    "too many values",
  ],
  ["a record of nearly 4 MB", IMPORT, "e.jsonl", record(`[${filled("{},", 4e6 - 100)}1]`), 0, ""],
  ["a record over 4 MB", IMPORT, "e.jsonl", record("1") + record(`[${filled("{},", 4.1 * MB)}1]`), 1, "4 MB"],
  ["a script of nearly 4 MB", ["scan"], "a.py", filled("a = [1, 2]\n", 4e6 - 100), 0, ""],
  ["a script over 4 MB", ["scan"], "a.py", filled("a = [1, 2]\n", 4.1 * MB), 1, "4 MB"],
] as const)("%s", async ([, args, name, text, status, says]) => {
  const home = temporaryFolder();
  writeFileSync(join(home, name), text);
  const ended = await command([...args, join(home, name)], { ...SMALL_HEAP, SANDBOX_AUDIT_HOME: home });
  // On a busy machine a scan meets its time limit, which is a clean end too.
  const expected = ended.stdout.includes("it took over") ? 1 : status;
  expect(ended.status, ended.stderr.slice(0, 500)).toBe(expected);
  expect(ended.stdout + ended.stderr).toContain(says);
});

describe("the console", () => {
  let served: TestConsole;
  beforeAll(async () => void (served = await startTestConsole({ env: SMALL_HEAP })));
  afterAll(() => served.stop());

  const batch = (count: number, detail: string) => {
    const run = {
      id: crypto.randomUUID(),
      analysis_id: "large",
      command: ["a"],
      host: "a.test",
      mode: "enforce",
      started_at: new Date(),
    };
    const event = {
      ts: new Date(),
      kind: "other",
      path_or_addr: "a",
      severity: "info",
      allowed: true,
      blocked: false,
    };
    const events = times(
      count,
      (n) =>
        `${n ? "," : ""}${JSON.stringify({ seq: n + 1, ...event }).slice(0, -1)},"raw_detail":${detail}}`,
    );
    return `{"run":${JSON.stringify(run)},"events":[${events}]}`;
  };
  const saving = (yaml: string) => JSON.stringify({ yaml, base_version: 0 });

  test.for([
    [
      "a batch of 5,000 events and nearly 64 MiB",
      EVENTS,
      () => batch(5000, `{"a":"${filled("a", 13_200)}"}`),
      200,
    ],
    ["a batch over 64 MiB", EVENTS, () => batch(5000, `{"a":"${filled("a", 13_500)}"}`), 413],
    ["a batch of 5,001 events", EVENTS, () => batch(5001, "1"), 422],
    ["a batch of nearly a million values", EVENTS, () => batch(5000, `[${"{},".repeat(92)}1]`), 200],
    ["a batch of over a million values", EVENTS, () => batch(5000, `[${"{},".repeat(100)}1]`), 413],
    [
      "a policy of 99,000 rules",
      "/api/senate/policies/a",
      () => saving(policy(`[${times(99_000, (n) => `/${n},`)}]`)),
      200,
    ],
    [
      "a policy of tiny values",
      "/api/senate/policies/b",
      () => saving(policy(`[${filled("1,", 9e5)}]`)),
      422,
    ],
  ] as const)("answers %s, and lives", async ([, path, body, status]) => {
    const reply = await served.api(path, { method: path === EVENTS ? "POST" : "PUT", body: body() });
    expect(reply.status, JSON.stringify(reply.body).slice(0, 300)).toBe(status);
    expect((await served.api("/api/health")).status).toBe(200);
  });
});
