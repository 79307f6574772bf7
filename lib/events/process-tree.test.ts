import { expect, test } from "vitest";
import type { BriefEvent } from "./brief";
import { buildProcessTree, type Process } from "./process-tree";

type Step = Partial<BriefEvent>;
const ran = (command: string) => ({ program: `/bin/${command.split(" ")[0]}`, argv: command.split(" ") });

const spawn = (pid: number, ppid: number, program = "/bin/sh"): Step => ({
  kind: "process_spawn",
  pid,
  raw_detail: { ppid, program },
});
const exec = (pid: number, command: string, more: Step = {}): Step => ({
  kind: "process_exec",
  pid,
  path_or_addr: ran(command).program,
  raw_detail: ran(command),
  ...more,
});
const exit = (pid: number): Step => ({ kind: "process_exit", pid, raw_detail: { exit_code: 0 } });
const DENIED: Step = { severity: "medium", allowed: false, blocked: true };
const denied = (pid: number | null, command: string, target: string, more: Step = {}): Step => ({
  kind: "fs_write",
  pid,
  path_or_addr: target,
  raw_detail: ran(command),
  ...DENIED,
  ...more,
});

function build(steps: Step[], knownUntil = Infinity) {
  const usual = { path_or_addr: "", severity: "info", allowed: true, blocked: false, count: 1 };
  const events = steps.map((step, at) => ({ seq: at + 1, at, ...usual, ...step }) as BriefEvent);
  return buildProcessTree(
    events.filter(({ kind, seq }) => kind.startsWith("process_") && seq <= knownUntil),
    events.filter(({ allowed }) => !allowed),
    knownUntil,
  );
}

function draw(processes: Process[], indent = ""): string[] {
  return processes.flatMap(({ pid, images, violations, children }) => [
    `${indent}${pid} ${images.at(-1)!.argv.join(" ")}`,
    ...violations.map(
      ({ event, image }) => `${indent}! ${event.path_or_addr} ×${event.count} as ${image!.argv[0]}`,
    ),
    ...draw(children, `${indent}  `),
  ]);
}

const drawn = (...steps: Step[]) => draw(build(steps).roots);
const REUSED = [exec(1, "sh"), spawn(2, 1), exec(2, "tee a"), denied(2, "tee a", "/a"), exit(2), spawn(2, 1)];

test("the first process has no spawn, and a child runs its parent's command until it execs", () => {
  expect(drawn(exec(1, "sh job"), spawn(2, 1), spawn(3, 2), exec(3, "cat x"), exit(3))).toEqual([
    "1 sh job",
    "  2 sh job",
    "    3 cat x",
  ]);
});

test("a violation keeps the program that made it, before and after an exec", () => {
  expect(
    drawn(
      exec(1, "sh"),
      denied(1, "sh", "/a"),
      exec(1, "tee"),
      denied(1, "tee", "/b"),
      denied(1, "sh", "/a", { count: 4 }),
    ),
  ).toEqual(["1 tee", "! /a ×5 as sh", "! /b ×1 as tee"]);
});

test("a reused pid is another process, with its own violations and children", () => {
  expect(drawn(...REUSED, exec(2, "cp b"), denied(2, "cp b", "/b"), spawn(3, 2))).toEqual([
    "1 sh",
    "  2 tee a",
    "  ! /a ×1 as tee",
    "  2 cp b",
    "  ! /b ×1 as cp",
    "    3 cp b",
  ]);
});

test("a repeat that arrives after its process has exited and its pid is reused stays with that process", () => {
  expect(drawn(...REUSED, exec(2, "tee b"), denied(2, "tee a", "/a", { count: 9 }))).toEqual([
    "1 sh",
    "  2 tee a",
    "  ! /a ×10 as tee",
    "  2 tee b",
  ]);
});

test("the same attempt, too late to be the first holder's repeat, is the next holder's", () => {
  expect(drawn(...REUSED, exec(2, "tee a"), denied(2, "tee a", "/a", { at: 60_000 }))).toEqual([
    "1 sh",
    "  2 tee a",
    "  ! /a ×1 as tee",
    "  2 tee a",
    "  ! /a ×1 as tee",
  ]);
});

test("a late first occurrence goes to the holder that ran its program", () => {
  expect(drawn(...REUSED, exec(2, "cp"), denied(2, "tee a", "/late")).slice(1, 4)).toEqual([
    "  2 tee a",
    "  ! /a ×1 as tee",
    "  ! /late ×1 as tee",
  ]);
});

test("a connection that overtook its process's spawn still finds it", () => {
  const early = denied(2, "curl", "a.test:443", { kind: "net_connect", at: 100 });
  expect(drawn(exec(1, "sh"), spawn(2, 1), exit(2), early, spawn(2, 1), exec(2, "curl"))).toEqual([
    "1 sh",
    "  2 sh",
    "  2 curl",
    "  ! a.test:443 ×1 as curl",
  ]);
});

test("a failed or blocked exec changes nothing, and one that a dry run let through does", () => {
  const sudo = { ...DENIED, raw_detail: { program: "/bin/sh", argv: ["sudo"] } };
  const failed = exec(1, "bad", { raw_detail: { program: "/bin/sh", error: "ENOEXEC" } });
  expect(drawn(exec(1, "sh"), failed, exec(1, "sudo", sudo))).toEqual(["1 sh", "! /bin/sudo ×1 as sh"]);

  const dry = exec(1, "sudo", { ...sudo, blocked: false });
  expect(drawn(exec(1, "sh"), dry, exec(1, "id"), exit(1), dry)).toEqual(["1 id", "! /bin/sudo ×2 as sh"]);
});

test("no violation is dropped when its process is unknown", () => {
  const tree = build([
    denied(null, "sh", "/a"),
    denied(null, "sh", "/a"),
    denied(7, "cat", "/b"),
    spawn(9, 8),
  ]);
  expect(tree.unattributed).toMatchObject([{ event: { path_or_addr: "/a", count: 2 } }]);
  expect(draw(tree.roots)).toEqual(["8 ", "  9 ", "7 cat", "! /b ×1 as cat"]);
});

test("past the end of a shortened list, a pid's earlier holder is not blamed", () => {
  const steps = [...REUSED, exec(2, "cp"), denied(2, "cp", "/b"), denied(1, "sh", "/c")];
  expect(draw(build(steps, 5).roots)).toEqual([
    "1 sh",
    "! /c ×1 as sh",
    "  2 tee a",
    "  ! /a ×1 as tee",
    "2 cp",
    "! /b ×1 as cp",
  ]);
});

test("a process that names itself as its parent makes no cycle", () => {
  expect(drawn(exec(1, "sh"), spawn(1, 1), spawn(1, 1))).toEqual(["1 sh", "  1 sh", "    1 sh"]);
});
