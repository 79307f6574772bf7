import { basename, dirname, join } from "node:path";
import { linkStatus, type RunOrigin } from "@/collectors/linux/origin";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { Git } from "@/collectors/sandbox/git/git";
import type { Decision, WriteAttempt } from "@/lib/policy/attempt";
import type { RunContext } from "@/lib/policy/context";
import { isDraftOrBackup } from "@/lib/policy/engine/saving";
import { isGitKind } from "@/lib/policy/protected-kinds";
import { ProtectedPatterns } from "@/lib/policy/protected-paths";
import { possibleGitFolder } from "@/lib/policy/protections";
import type { Policy } from "@/lib/policy/resolve";
import { isWithin } from "@/lib/text/path-map";
import { NewRepositories } from "../paths/new-repositories";
import { reportChanges } from "./changes";
import { ContentJudge } from "./contents";
import { ObeyedFolders } from "./obeyed";
import { Repositories } from "./repositories";

/** They write git's hooks as part of `npm install` and the like. The claim is easy to forge, and gains only a lower rating. */
const HOOK_INSTALLER =
  /^(?!.*(\s|\.git\/hooks)).*(husky|lefthook|pre[-_]commit|git-lfs|simple-git-hooks|overcommit)/s;

/** Finds out the facts about the disk that decide a write to a protected path. */
export class ProtectionGuard {
  readonly contents: ContentJudge;
  readonly newRepositories: NewRepositories;
  readonly repositories: Repositories;
  readonly obeyed: ObeyedFolders;
  /** The protected paths that the job was let to change, each with whether it is a CI file. */
  private readonly touched = new Map<string, boolean>();
  /** Those that have been seen with a HEAD. Removing that must not leave the rest unguarded. */
  private readonly gitFolders = new Set<string>();

  constructor(
    policy: Policy,
    private readonly context: RunContext,
    origin: RunOrigin,
    git = new Git(),
  ) {
    this.repositories = new Repositories(context, origin, git);
    this.obeyed = new ObeyedFolders(context, this.repositories, origin);
    this.contents = new ContentJudge(context, this.repositories);
    this.newRepositories = new NewRepositories(
      origin,
      new ProtectedPatterns(policy.fs_writes.protected_paths),
    );
    if (context.repository) this.gitFolders.add(context.repository.commonFolder);
  }

  /** Asks the evaluator, and asks again with each fact that could change its answer. They cost a look at the disk. */
  judge(
    attempt: WriteAttempt,
    argv: readonly string[],
    evaluate: (attempt: WriteAttempt) => Decision,
  ): Decision {
    attempt.gitFolder ??= this.gitFolderOf(attempt.path);
    const decision = evaluate(attempt);
    const { protection } = decision;
    if (!protection) return decision;
    // A file of the user's that only looks like a draft may well be in use.
    const isDraft = isDraftOrBackup(attempt.path) && !this.repositories.isOld(attempt.path);
    if (isDraft && protection.kind !== "own") attempt.finding = "inert";
    else if (protection.kind === "own" || isGitKind(protection.kind)) {
      if (decision.allowed) return decision;
      attempt.inNewRepository =
        this.newRepositories.contain(attempt.path) || this.isNewGitFolder(attempt.gitFolder);
      if (protection.kind === "git hook" && argv.slice(0, 3).some((word) => HOOK_INSTALLER.test(word)))
        attempt.finding ??= "doubtful";
    } else if (!this.obeyed.has(protection)) attempt.finding = "inert";
    return evaluate(attempt);
  }

  /** For a write that is about to be made. `real` is where its path lies on the host. */
  beforeWrite({ path, op, exists }: WriteAttempt, { protection }: Decision, real: string): void {
    this.repositories.beforeWrite(real);
    if (op === "rename") this.repositories.forgetPaths();
    if (path.endsWith("/.git")) this.obeyed.noteProject(dirname(path));
    if (path.endsWith("/HEAD") && linkStatus(path)) this.gitFolders.add(dirname(path));
    if (!exists) this.newRepositories.noteCreation(real);
    if (!protection || protection.isOnTheWay || op === "mkdir") return;
    this.contents.remember(path);
    if (op === "metadata") return;
    // What a job made and removed again, such as a whole clone, is of no interest.
    if (protection.kind === "ci" || this.repositories.isOld(path))
      this.touched.set(path, protection.kind === "ci");
  }

  /** Whether making this file would turn its folder into a bare repository, whose hooks git obeys on a push. */
  makesGitFolder(path: string): boolean {
    return path.endsWith("/HEAD") && !this.isGitFolder(dirname(path)) && basename(dirname(path)) !== ".git";
  }

  report(recorder: EventRecorder): void {
    reportChanges(recorder, this.touched, this.contents.originals);
  }

  private isGitFolder(folder: string): boolean {
    return this.gitFolders.has(folder) || linkStatus(join(folder, "HEAD"))?.isDirectory() === false;
  }

  private isNewGitFolder(folder: string | undefined): boolean {
    return (
      folder !== undefined &&
      !this.repositories.isOld(join(folder, "objects")) &&
      !isWithin(folder, this.context.repository?.commonFolder ?? "\0")
    );
  }

  /** The bare repository whose configuration or hooks this path is. */
  gitFolderOf(path: string): string | undefined {
    const folder = possibleGitFolder(path);
    return folder && !folder.endsWith("/.git") && this.isGitFolder(folder) ? folder : undefined;
  }
}
