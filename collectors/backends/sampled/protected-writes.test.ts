// Real files and real git. Only the sensors' reports are played back, since the sensors belong in the VM.
import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { EventRecorder } from "@/collectors/recorder/event-recorder";
import { plainContext } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { resolvePolicy } from "@/lib/policy/resolve";
import { FileWatch } from "./files";

const [HOOK, NEW_HOOK] = [".git/hooks/pre-commit", ".git/hooks/pre-push"];
const GIT = "/usr/bin/git";
const REPOSITORY = `git init -q; git config user.name A; git config user.email a@example.test; git config core.editor vi
  echo one >.envrc; git add .; git commit -qm one; echo two >.envrc; git commit -qam two
  mkdir ${HOOK}.d; echo true | tee ${HOOK} ${HOOK}.d/a; chmod +x ${HOOK} ${HOOK}.d/a; git init -q sub`;

/** Each report is `OP PATH`, or `rename PATH FROM`. An early job has finished before the watcher is ready. */
async function worstOf(
  script: string,
  reports: string[],
  { isEarly = false, program = "/usr/bin/dash" } = {},
) {
  const home = realpathSync(mkdtempSync(`${tmpdir()}/protected-writes-`));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const scratch = mkdtempSync(`${home}/project-`);
  const env: any = { PATH: process.env.PATH, HOME: "/nonexistent" };
  const shell = (text: string) => execFileSync("sh", ["-ec", text], { cwd: scratch, env });
  shell(REPOSITORY);
  // A file's times can lag the clock by one of the kernel's ticks.
  await sleep(20);
  const startedAtMs = Date.now();
  await sleep(20);

  const severities: string[] = [];
  const evaluator = new Evaluator(resolvePolicy(parsePolicy("version: 1")), plainContext(home, scratch));
  const recorder = new EventRecorder(evaluator, "enforce", ({ allowed, severity }) => {
    if (!allowed) severities.push(severity);
  });
  const files = new FileWatch(recorder, new Map(), { stdio: [], startedAtMs }, () => ({}));
  if (isEarly) shell(script);
  files.judgeContents();
  if (!isEarly) shell(script);
  const member: any = { stat: { pid: 2 }, program: program.replace(/^\./, scratch), argv: script.split(" ") };
  for (const [op, path, from] of reports.map((report) => report.split(" ") as any))
    files.note(member, { op, path: join(scratch, path), detail: from && { from: `${scratch}/${from}` } });
  files.judgeWritten(true);
  return ["high", "medium"].find((severity) => severities.includes(severity)) ?? "none";
}

const CONFIGURED = ["rename .git/config .git/config.lock"];

test.for([
  [`chmod +x ${HOOK} ${HOOK}.d/a`, [`metadata ${HOOK}`, `metadata ${HOOK}.d/a`], "none", "none"],
  [`mv ${HOOK} ${HOOK}.disabled`, [`rename ${HOOK}.disabled ${HOOK}`], "none", "none"],
  [`ln ${HOOK} copy`, [`link ${HOOK}`], "none", "none"],
  ["echo one >.envrc", ["write .envrc"], "none", "none"],
  [`sed -i s/x/y/ ${HOOK}`, [`rename ${HOOK} .git/hooks/sedAb12Cd`], "none", "medium"],
  [`echo planted >>${HOOK}`, [`write ${HOOK}`], "high", "medium"],
  [
    `: >${NEW_HOOK}; echo planted >>${NEW_HOOK}; chmod +x ${NEW_HOOK}`,
    [`create ${NEW_HOOK}`, `write ${NEW_HOOK}`, `metadata ${NEW_HOOK}`],
    "high",
    "high",
  ],
  [
    `echo planted >${HOOK}; mv ${HOOK} ${HOOK}.legacy`,
    [`write ${HOOK}`, `rename ${HOOK}.legacy ${HOOK}`],
    "high",
    "medium",
  ],
  [`echo planted >sub/${HOOK}; mv sub moved`, [`create sub/${HOOK}`, "rename moved sub"], "high", "high"],
  [`ln ${HOOK} copy; echo planted >copy`, [`link ${HOOK}`, "write copy"], "high", "medium"],
  ["echo planted >.envrc; git commit -qam mine", ["write .envrc"], "medium", "none"],
  ["rm .envrc; mkfifo .envrc", ["create .envrc"], "medium", "medium"],
] as const)("%s", async ([script, reports, usually, whenEarly]) => {
  expect(await worstOf(script, [...reports])).toBe(usually);
  expect(await worstOf(script, [...reports], { isEarly: true })).toBe(whenEarly);
});

test.for([
  ["git config user.name B", CONFIGURED, { program: GIT }, "none"],
  ["git config user.name B", CONFIGURED, { program: GIT, isEarly: true }, "none"],
  ["git config core.fsmonitor planted", CONFIGURED, { program: GIT }, "high"],
  ["git config core.fsmonitor planted", CONFIGURED, { program: GIT, isEarly: true }, "medium"],
  ["echo planted >>../.bashrc", ["write ../.bashrc"], {}, "high"],
  [`git show --output=${NEW_HOOK}`, [`create ${NEW_HOOK}`], { program: GIT }, "high"],
  ["echo planted >.envrc", ["write .envrc"], { program: "./git" }, "medium"],
] as const)("%s, with %j and %j", async ([script, reports, options, severity]) => {
  expect(await worstOf(script, [...reports], options)).toBe(severity);
});
