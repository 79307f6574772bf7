import type { Command } from "commander";

export function addApprovalsCommands(program: Command): void {
  const load = (): Promise<typeof import("../approvals")> => import("../approvals");
  const approvals = program
    .command("approvals")
    .description("List and answer what jobs are waiting for; SANDBOX_AUDIT_TOKEN must be a reviewer's");
  approvals
    .command("list", { isDefault: true })
    .description("Show the requests that wait for an answer")
    .option("--json", "print them as JSON")
    .action(async ({ json }) => void process.stdout.write(await (await load()).listApprovals(json)));
  approvals
    .command("allow")
    .description("Let the waiting attempt go ahead")
    .argument("<id>", "the request's id, or its first characters")
    .option("--for-run", "also allow the same for the rest of the run")
    .option("--note <text>", "kept with the answer")
    .action(async (id, { forRun, note }) => {
      process.stdout.write(
        await (await load()).answerApproval(id, forRun ? "allow_run" : "allow_once", note),
      );
    });
  approvals
    .command("deny")
    .description("Deny the attempt, for the rest of the run")
    .argument("<id>", "the request's id, or its first characters")
    .option("--note <text>", "kept with the answer")
    .action(
      async (id, { note }) =>
        void process.stdout.write(await (await load()).answerApproval(id, "deny", note)),
    );
}
