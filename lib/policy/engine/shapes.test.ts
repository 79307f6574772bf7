import fc from "fast-check";
import { expect, test } from "vitest";
import { plainContext } from "../context";
import { parsePolicy } from "../parse/parse";
import { resolvePolicy } from "../resolve";
import { Evaluator } from "./evaluator";

const CONTEXT = {
  ...plainContext("/home/u", "/home/u/job"),
  privateFolder: "/tmp/audit-1",
  privateTemporary: { folders: ["/tmp"], shared: ["/tmp/audit-1", "/tmp/shown"] },
  writableFiles: ["/srv/state.json"],
  protectedTargets: ["/home/u/job/scripts/hook"],
  hidden: ["/home/u/.config/sandbox-audit"],
  sealed: ["/home/u/job/policy.yaml"],
};

const POLICY = `version: 1
fs_reads:
  allowed_prefixes: [/srv, "/data/*/public"]
  blocked_prefixes: ["./**/*.pem", "./secret*", "/srv/*/private"]
fs_writes:
  allowed_prefixes: [/srv/state.json, "/data/*/out"]
  protected_paths: ["deploy/**/run.sh", Makefile]`;

const STARTS = [
  "/home/u/job",
  "/home/u/job/.git",
  "/home/u/job/.git/hooks",
  "/home/u",
  "/srv",
  "/data",
  "/tmp",
  "/usr",
  "/dev",
];
const NAMES =
  `a b lib x.pem secrets .git hooks pre-commit x.sample config modules refs .vscode tasks.json .github
  workflows node_modules .envrc deploy run.sh Makefile public private out scripts hook policy.yaml .ssh shown null
  state.json state.json.tmp state.json-wal __pycache__ .sandbox-audit-1 sandbox-audit-1`.split(/\s+/);

const attempts = fc
  .record({
    start: fc.constantFrom(...STARTS),
    names: fc.array(fc.oneof(fc.constantFrom("a", "b"), fc.constantFrom(...NAMES)), {
      minLength: 1,
      maxLength: 4,
    }),
    op: fc.constantFrom("read", "list", "create", "rename", "mkdir"),
    exists: fc.boolean(),
    underGit: fc.boolean(),
  })
  .map(({ start, names, op, exists, underGit }): any => {
    const path = [start, ...names].join("/");
    return op === "read" || op === "list"
      ? { kind: "fs_read", op, path, exists }
      : { kind: "fs_write", op, path, exists, underGit };
  });

/** The entry of an allowed attempt is not recorded, and in a private /tmp it is the path itself. */
const recorded = (decision) => ({
  ...decision,
  entry: decision.rule === "private_folder" ? "" : decision.entry,
});

test("a decision that is recalled for a shape is the one that the path itself would get", () => {
  const evaluator = new Evaluator(resolvePolicy(parsePolicy(POLICY)), CONTEXT);
  const wrong: unknown[] = [];
  let recalled = 0;
  for (const attempt of fc.sample(attempts, 100_000)) {
    const shape = evaluator.shapes.of(attempt.path);
    const [earlier, decision] = [
      shape?.recall(attempt.op, attempt.exists, attempt.underGit),
      evaluator.judge(attempt),
    ];
    if (!earlier) shape?.remember(attempt, decision);
    else if (++recalled && JSON.stringify(recorded(earlier)) !== JSON.stringify(recorded(decision)))
      wrong.push(attempt);
  }
  expect(wrong.slice(0, 5)).toEqual([]);
  expect(recalled).toBeGreaterThan(10_000);
});

test("a new quiet prefix is not hidden by what was remembered", () => {
  const evaluator = new Evaluator(resolvePolicy(parsePolicy("version: 1")), CONTEXT);
  const attempt = { kind: "fs_read", op: "read", path: "/home/u/job/venv/a/b", exists: true } as const;
  evaluator.shapes.of(attempt.path)?.remember(attempt, evaluator.judge(attempt));
  expect(evaluator.shapes.of(attempt.path)?.recall("read", true)).toBeDefined();
  evaluator.addQuietPrefix("/home/u/job/venv/a");
  expect(evaluator.shapes.of(attempt.path)?.recall("read", true)).toBeUndefined();
});
