import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Engine } from "@/collectors/backends/container/engine";
import { findRunsc, runscCommand } from "@/collectors/backends/container/runsc";
import { runTool } from "@/collectors/backends/container/tool";
import { messageOf } from "@/lib/node/system/errors";
import { check, type Check } from "./checks";

/** What works, or else why it does not. */
async function outcomeOf(trial: () => Promise<string>): Promise<[gap: string | undefined, works: string]> {
  try {
    return [undefined, await trial()];
  } catch (error) {
    return [
      messageOf(error)
        .replace(/\.? See `sandbox-audit doctor`\.$/, "")
        .split("\n")[0],
      "",
    ];
  }
}

/** Asking an engine can start its daemon, or reach another machine, so that is done only on request. */
async function tryEngine(mayCall: boolean): Promise<string> {
  const engine = Engine.find([process.cwd()]);
  if (!mayCall) return `${engine.name} is installed; --containers checks that it answers`;
  await engine.call(["info"]);
  return `${engine.name} answers`;
}

async function tryGvisor(): Promise<string> {
  const runsc = findRunsc([process.cwd()]);
  const folder = mkdtempSync(join(tmpdir(), "audit-container-"));
  try {
    await runTool(runscCommand(runsc, [], folder, [process.execPath, "--version"]).argv);
    return "runsc works";
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function containerChecks(mayCallEngine: boolean): Promise<Check[]> {
  const [engine, gvisor] = await Promise.all([
    outcomeOf(() => tryEngine(mayCallEngine)),
    outcomeOf(tryGvisor),
  ]);
  return [
    check(
      "container",
      "Run in an image",
      ...engine,
      "Install podman (with crun and uidmap), or docker. Only --isolation container needs it.",
    ),
    check(
      "gvisor",
      "Run on a second kernel",
      ...gvisor,
      "Install runsc, and allow it user namespaces. Only --isolation gvisor needs it.",
    ),
  ];
}
