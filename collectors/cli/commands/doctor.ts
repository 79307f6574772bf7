import type { Command } from "commander";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("Show what this machine can enforce and observe, and how to get the rest")
    .option("--json", "print JSON")
    .option("--containers", "also check podman or docker, which starts that program")
    .action(async (flags: { json?: boolean; containers?: boolean }) => {
      const { examineMachine, formatReport } = await import("../doctor/report");
      const report = await examineMachine(flags);
      process.stdout.write(flags.json ? `${JSON.stringify(report, null, 2)}\n` : formatReport(report));
      process.exitCode = report.can_enforce ? 0 : 1;
    });
}
