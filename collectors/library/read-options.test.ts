import { Command } from "commander";
import { expect, test } from "vitest";
import { addRunCommand } from "../cli/commands/run";
import { parseRunFlags } from "../cli/run-flags";
import { FLAG_OPTIONS, requestFor } from "./read-options";

test("every flag of run has an option", () => {
  const program = new Command().enablePositionalOptions();
  addRunCommand(program);
  const flags = program.commands[0].options.map((option) => option.attributeName());
  const covered = Object.entries(FLAG_OPTIONS).map(([name, { flag }]) => flag ?? name);
  // The library gives the block in its result, and never prints it.
  expect([...covered, "violations"].sort()).toEqual(flags.sort());
});

test("options mean what their flags mean", () => {
  const { command, flags } = requestFor(["true"], {
    labels: { model: "a=b" },
    env: { A: "", B: undefined },
    memory: 2 ** 33,
    maxTasks: 9,
    timeoutMs: 1500,
    dryRun: true,
    runtimeHooks: true,
    profile: "p.json",
  });
  expect(parseRunFlags(command, flags)).toMatchObject({
    labels: { model: "a=b" },
    environment: { A: "" },
    limits: { memoryBytes: 2 ** 33, maxTasks: 9 },
    timeoutMs: 1500,
    mode: "dry-run",
    runtimeHooks: true,
    profile: "p.json",
  });
});

test.each<[any, any, RegExp]>([
  ["ls -l", {}, /array of strings/],
  [[], {}, /array of strings/],
  [["a\0b"], {}, /no NUL/],
  [["ls"], null, /must be an object/],
  [["ls"], { polciy: "ci" }, /"polciy" is not an option/],
  [["ls"], { toString: "ci" }, /"toString" is not an option/],
  [["ls"], { dryRun: "false" }, /dryRun takes true or false/],
  [["ls"], { policy: { version: 1 } }, /policy takes/],
  [["ls"], { env: { "A=B": "c" } }, /env takes/],
  [["ls"], { env: new Map([["A", "b"]]) }, /env takes/],
  [["ls"], { timeoutMs: NaN }, /timeoutMs takes/],
  [["ls"], { stdout: "pipe" }, /stdout takes/],
  [["ls"], { env: { SANDBOX_AUDIT_TOKEN: "t" }, collectorEnv: { SANDBOX_AUDIT_TOKEN: "t" } }, /own token/],
])("%j with %j is refused", (command, options, message) => {
  expect(() => requestFor(command, options)).toThrow(message);
});
