import { release } from "node:os";
import { visible } from "@/lib/text/visible";
import { probeMachine } from "../isolation/probe";
import { VERSION } from "../version";
import { consoleCheck, kernelChecks, type Check } from "./checks";

export interface DoctorReport {
  version: string;
  system: string;
  can_enforce: boolean;
  checks: Check[];
}

export async function examineMachine(): Promise<DoctorReport> {
  const machine = await probeMachine();
  return {
    version: VERSION,
    system: `${process.platform} ${release()} ${process.arch}`,
    can_enforce: !machine.noLandlock && !machine.noTracing,
    checks: [...kernelChecks(machine), await consoleCheck()],
  };
}

export function formatReport({ version, system, can_enforce, checks }: DoctorReport): string {
  const width = Math.max(...checks.map(({ title }) => title.length));
  const rows = checks.flatMap(({ title, ok, detail, fix }) => [
    `${title.padEnd(width)}  ${ok ? "yes" : "NO "}  ${visible(detail)}`,
    ...(fix ? [`${"".padEnd(width)}       Fix: ${fix}`] : []),
  ]);
  const verdict = can_enforce
    ? "Jobs can be contained here."
    : "Jobs cannot be contained here; --dry-run still works.";
  return [`sandbox-audit ${version} on ${system}`, "", ...rows, "", verdict, ""].join("\n");
}
