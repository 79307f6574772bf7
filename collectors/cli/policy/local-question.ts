import { readlinkSync, statSync, type BigIntStats } from "node:fs";
import { dirname } from "node:path";
import { MAXSYMLINKS } from "@/collectors/linux/constants";
import { findProgram } from "@/collectors/linux/find-program";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { RootsOwnFiles } from "@/collectors/sandbox/gate/paths/roots-own";
import type { HostFacts } from "@/collectors/sandbox/view/host-facts";
import { parseQuestion, type PathAction, type Question } from "@/lib/policy/explain/explain";

const IS_ROOT = process.getuid?.() === 0;
/** The gate knows these as the job's own, whatever its pid. */
const OWN_PROCESS = /^\/proc\/(self|thread-self)(\/|$)/;

/** A question with the facts that the gate would find on this machine. A relative path starts from here. */
export function localQuestion(
  text: string,
  action: PathAction | undefined,
  { context, hardLinks }: HostFacts,
): Question {
  const program = action === "exec" ? findProgram(text, process.env.PATH) : undefined;
  const isFileHere = !/^[/~.]/.test(text) && action !== "exec" && linkStatus(text) !== undefined;
  const question = parseQuestion(program ?? (isFileHere ? `./${text}` : text), action);
  if (!("path" in question) || question.path.startsWith("@") || OWN_PROCESS.test(question.path))
    return question;

  const requested = question.path.replace(/^[~.]/, (start) => (start === "~" ? context.home : process.cwd()));
  const path = followLinks(requested);
  const status = statusOf(path);
  const exists = status !== undefined;
  if (question.about === "socket" || (!action && status?.isSocket()))
    return { about: "socket", path, exists };
  return {
    ...question,
    path: (status && hardLinks[`${status.dev}:${status.ino}`]) ?? path,
    exists,
    isFolder: status?.isDirectory(),
    requested,
    rootOnly: IS_ROOT && new RootsOwnFiles().has(path),
    foreign: exists && /^\/(proc\/\d+|dev\/(shm|pts)\/[^/]+)(\/|$)/.test(path),
  };
}

/** Follows even a link whose target is missing, since writing through it would create the target. */
function followLinks(start: string): string {
  let path = realPath(start);
  for (let links = 0; links < MAXSYMLINKS && linkStatus(path)?.isSymbolicLink(); links++) {
    const target = readlinkSync(path);
    path = realPath(target.startsWith("/") ? target : `${dirname(path)}/${target}`);
  }
  return path;
}

function statusOf(path: string): BigIntStats | undefined {
  return linkStatus(path)?.isSymbolicLink() === false ? statSync(path, { bigint: true }) : undefined;
}
