import { release } from "node:os";
import { probeMachine } from "@/collectors/sandbox/isolation/probe";
import { VERSION } from "@/lib/node/system/version";
import { visible } from "@/lib/text/visible";
import { bwrapCheck, consoleCheck, kernelChecks, type Check } from "./checks";
import { containerChecks } from "./container-checks";
import { limitsCheck } from "./limits-check";
import { spoolCheck } from "./spool-check";

export interface DoctorReport {
  version: string;
  system: string;
  can_enforce: boolean;
  /** What `--isolation auto` takes here. */
  auto_isolation: string | null;
  checks: Check[];
}

export async function examineMachine({ containers = false }): Promise<DoctorReport> {
  const machine = await probeMachine();
  const bwrap = await bwrapCheck(machine);
  const level = bwrap.ok ? "bwrap" : machine.noLandlock ? null : "landlock";
  return {
    version: VERSION,
    system: `${process.platform} ${release()} ${process.arch}`,
    can_enforce: level !== null,
    auto_isolation: level,
    checks: [
      ...kernelChecks(machine),
      bwrap,
      ...(await containerChecks(containers)),
      limitsCheck(),
      await consoleCheck(),
      spoolCheck(),
    ],
  };
}

export function formatReport({ version, system, auto_isolation, checks }: DoctorReport): string {
  const width = Math.max(...checks.map(({ title }) => title.length));
  const rows = checks.flatMap(({ title, ok, detail, fix }) => [
    `${title.padEnd(width)}  ${ok ? "yes" : "NO "}  ${visible(detail)}`,
    ...(fix ? [`${"".padEnd(width)}       Fix: ${fix}`] : []),
  ]);
  const verdict = auto_isolation
    ? `Jobs can be contained here, at the level ${auto_isolation}.`
    : "Jobs cannot be contained here; --dry-run still works.";
  return [`sandbox-audit ${version} on ${system}`, "", ...rows, "", verdict, ""].join("\n");
}
