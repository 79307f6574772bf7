import type { Severity } from "@/lib/events/types";
import type { WriteAttempt } from "../attempt";
import type { RunContext } from "../context";
import { isGitKind } from "../protected-kinds";
import type { Protection } from "../protections";
import type { Policy } from "../resolve";

/**
 * What becomes of a write to a protected path. The aim is that a job leaves nothing behind which the user's git,
 * shell, editor or agent will later run. `ordinary`: it is judged as a write to any other file.
 */
export function rateProtectedWrite(
  { op, finding, inNewRepository }: WriteAttempt,
  { kind, holder, isOnTheWay }: Protection,
  { environment }: Policy,
  { home }: RunContext,
): Severity | "allowed" | "ordinary" {
  // Only putting something else in a folder's place changes the paths below it.
  if (isOnTheWay && op !== "rename" && op !== "symlink") return "ordinary";
  // Told that it cannot link, a program copies.
  if (kind === "own") return inNewRepository ? "ordinary" : op === "link" ? "low" : "high";
  if (finding === "inert") return "ordinary";
  if (op === "link") return "low";
  if (kind === "ci" || op === "remove" || op === "mkdir" || finding === "harmless") return "allowed";
  if (op === "metadata" && isGitKind(kind) && kind !== "git hook") return "allowed";
  // Test suites and archives make repositories with all sorts of things in them.
  if (finding === "doubtful" || inNewRepository) return "medium";
  // An installer edits the start-up files of the home that it is given, and has no reason to look for another.
  const isOutOfItsWay = kind === "shell" && holder === home && environment.home === "private";
  return isGitKind(kind) || isOutOfItsWay ? "high" : "medium";
}
