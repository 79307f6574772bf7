import type { Command } from "commander";
import type * as Commands from "../workspace/commands";

const load = (): Promise<typeof Commands> => import("../workspace/commands");
const JSON_FLAG = ["--json", "print JSON"] as const;
const LABEL_FLAG = ["--label <text>", "a note to find the snapshot by"] as const;
const SNAPSHOT = "a snapshot's id, or its start";
const HERE = "(default: the current folder)";
const FOLDER = `the job's folder ${HERE}`;
const JOB = `a run's id, an analysis's id, or a scratch folder ${HERE}`;

export function addWorkspaceCommands(program: Command): void {
  const workspace = program
    .command("workspace")
    .description("Snapshot, compare and restore a job's folder; pause its job");
  workspace
    .command("create")
    .description("Make a folder if need be, and take its first snapshot")
    .argument("<folder>", "the job's folder")
    .option("--from <snapshot>", "fill the folder, which must be new or empty, from a snapshot")
    .option(...LABEL_FLAG)
    .option(...JSON_FLAG)
    .action(async (folder, flags) => (await load()).create(folder, flags));

  workspace
    .command("snapshot")
    .description("Save a folder as it is, and print the snapshot's id")
    .argument("[folder]", FOLDER)
    .option(...LABEL_FLAG)
    .option(...JSON_FLAG)
    .action(async (folder, flags) => (await load()).snapshot(folder, flags));

  workspace
    .command("list")
    .description("List a folder's snapshots and running jobs")
    .argument("[folder]", FOLDER)
    .option("--all", "of every folder")
    .option(...JSON_FLAG)
    .action(async (folder, flags) => (await load()).list(folder, flags));

  workspace
    .command("diff")
    .description("List what was added, modified and deleted; exit 1 if anything was")
    .argument("[from]", `a snapshot, or a folder for its latest ${HERE}`)
    .argument("[to]", "a snapshot (default: the folder as it is now)")
    .option("--patch", "show how small text files differ")
    .option(...JSON_FLAG)
    .action(async (from, to, flags) => (await load()).diff(from, to, flags));

  workspace
    .command("restore")
    .description("Put a snapshot's folder back as it was, after saving it as it is")
    .argument("<snapshot>", SNAPSHOT)
    .option(...JSON_FLAG)
    .action(async (id, flags) => (await load()).restore(id, flags));

  workspace
    .command("pause")
    .description("Freeze every process of a running job")
    .argument("[job]", JOB)
    .action(async (job) => (await load()).pause(true, job));

  workspace
    .command("resume")
    .description("Continue a paused job")
    .argument("[job]", JOB)
    .action(async (job) => (await load()).pause(false, job));

  workspace
    .command("cleanup")
    .description("Remove the old snapshots of every folder")
    .option("--older-than <time>", "such as 12h or 90d; 0 for any age", "30d")
    .option("--quarantined", "also those of runs that were stopped by policy")
    .option("--dry-run", "only list them")
    .option(...JSON_FLAG)
    .action(async (flags) => (await load()).cleanup(flags));

  workspace
    .command("export")
    .description("Write a snapshot as one file")
    .argument("<snapshot>", SNAPSHOT)
    .argument("<file>", "the file to make")
    .action(async (id, file) => (await load()).exportTo(id, file));

  workspace
    .command("import")
    .description("Read an exported snapshot, and print its new id")
    .argument("<file>", "what export wrote")
    .argument("[folder]", "the folder that restoring it will replace (default: none)")
    .option(...JSON_FLAG)
    .action(async (file, folder, flags) => (await load()).importFrom(file, folder, flags));
}
