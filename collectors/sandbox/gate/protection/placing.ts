// The three ways in which content reaches a protected path: written there, renamed there, or inside a folder
// that is moved. Each is judged by that content.
import { basename, dirname, resolve } from "node:path";
import { decodeBytes } from "@/collectors/linux/byte-strings";
import { ERRNO, O_CREAT, O_EXCL } from "@/collectors/linux/constants";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { isPrivateTemporary, ownFoldersOf } from "@/lib/policy/context";
import { isGitKind } from "@/lib/policy/protected-kinds";
import type { Protection } from "@/lib/policy/protections";
import { isWithin } from "@/lib/text/path-map";
import type { Call } from "../call";
import type { WriteFacts } from "../paths/access";
import type { Target } from "../paths/arguments";
import { exists, typeOf, type Reached } from "../paths/resolver";
import { readContent, type Content } from "./contents";
import { putFreshCopy, reach } from "./staged-writes";

const LEAVES: WriteFacts = { finding: "harmless" };

/** Set when a path is refused for being protected, and harmless content would be let through. */
function contentDecides(call: Call, target: Target, facts: WriteFacts = {}): Protection | undefined {
  const { files } = call.gate;
  const { allowed, protection } = files.probeWrite(call, target, facts);
  const mayPass = !allowed && protection && files.probeWrite(call, target, { ...facts, ...LEAVES }).allowed;
  return mayPass ? protection : undefined;
}

/**
 * A refusal after the file is closed never reaches the program. So the judgement waits for the content only
 * where that is likely to pass, and anything else, such as an agent saving its settings, gets its error at once.
 */
function isWorthWaiting({ gate, process }: Call, { kind, holder }: Protection, target: Target): boolean {
  const wasJustRemoved =
    !exists(target) && gate.files.protection.contents.originals.get(target.path) !== undefined;
  // Installers write the same hooks again, and copies of the repository bring its hooks along.
  const isHook = kind === "git hook" || holder === undefined || target.path.includes("/.husky/_/");
  return isGitKind(kind) || isHook || wasJustRemoved || /^(git|touch)$/.test(basename(process.program));
}

/** The draft that the job is to write instead of a protected file. `"unjudged"` where there can be no draft. */
export function draftInstead(call: Call, target: Target, flags: number): Reached | "unjudged" | undefined {
  const { files, broker, staged, recorder } = call.gate;
  const isWritten = exists(target)
    ? typeOf(target) === "file" && !(flags & O_EXCL)
    : flags & O_CREAT && !target.isOrphan;
  const protection = isWritten ? contentDecides(call, target) : undefined;
  if (!protection || !isWorthWaiting(call, protection, target)) return undefined;
  if (!recorder.enforcing) return basename(call.process.program) === "git" ? "unjudged" : undefined;
  if (!broker || !staged) return undefined;
  const { contents } = files.protection;
  return staged.begin(call, target, flags, (content) => {
    const examined = contents.examine(protection.kind, target.path, content);
    if (files.mayWrite(call, reach(target.path), exists(target) ? "write" : "create", {}, examined))
      return true;
    // tar and git remove a file before they write it, and a refusal must not leave the user without it.
    const original = contents.originals.get(target.path);
    const place = reach(target.path);
    if (original?.isLink && !exists(place)) broker.symlink(decodeBytes(original.bytes), place);
    else if (original && !exists(place)) putFreshCopy(call, broker, target.path, original);
    return false;
  });
}

/** Examines the file at `source`, on the host, for the place `to`. What passes is made proof against the job's descriptors. */
function examineArrival(call: Call, source: string, to: Target, facts: WriteFacts): WriteFacts {
  const protection = contentDecides(call, to, facts);
  if (!protection) return facts;
  // Only a link or a folder has paths below it.
  if (protection.isOnTheWay) return linkStatus(source)?.isSymbolicLink() ? facts : { ...facts, ...LEAVES };
  const { files, broker } = call.gate;
  const content = readContent(source);
  const examined = files.protection.contents.examine(protection.kind, to.path, content);
  const needsCopy = examined?.finding === "harmless" && content && !content.isLink && broker;
  return needsCopy && !putFreshCopy(call, broker, source, content) ? facts : { ...facts, ...examined };
}

/** For a hard link or a symbolic link that the job would make. */
export function examineLink(call: Call, to: Target, content: Content | undefined): WriteFacts | undefined {
  const protection = contentDecides(call, to, { op: content?.isLink ? "symlink" : "create" });
  // `git init` tries whether links work with one that leads to a plain name, which stays among guarded paths.
  if (protection?.isOnTheWay)
    return isGitKind(protection.kind) && /^\w+$/.test(String(content?.bytes ?? "")) ? LEAVES : undefined;
  return protection && call.gate.files.protection.contents.examine(protection.kind, to.path, content);
}

/** With a HEAD in it, a folder's `config` and `hooks` start to count. */
export function mayBecomeGitFolder(call: Call, { path }: Target): boolean {
  const { files } = call.gate;
  if (!files.protection.makesGitFolder(path)) return true;
  const gitFolder = dirname(path);
  const real = call.gate.paths.hostPath(gitFolder);
  const entries = [...listFolder(real), ...listFolder(`${real}/hooks`)].filter(
    ({ type }) => type !== "folder",
  );
  return entries.every((entry) =>
    mayArrive(call, entry.path, gitFolder + entry.path.slice(real.length), gitFolder),
  );
}

/** A link in the place of one of the project's folders shows the files of its target there, now and later. */
export function mayShowThrough(call: Call, { path }: Target, content: Content | undefined): boolean {
  const { obeyed } = call.gate.files.protection;
  if (!content?.isLink || !obeyed.isProject(path)) return true;
  const target = realPath(resolve(dirname(path), decodeBytes(content.bytes)));
  obeyed.addTree(target);
  return moveContents(call, target, path, false) === undefined;
}

function mayArrive(call: Call, source: string, path: string, gitFolder: string | undefined): boolean {
  const { files } = call.gate;
  const to = { ...reach(source), path, handle: path };
  // Its folder may not be there yet, which must not make the move look like one that would fail.
  const facts = { gitFolder, op: "rename", isFutile: false } as const;
  if (!files.probeWrite(call, to, facts).protection) return true;
  // Where the folder is only becoming a git folder, what is in it now is not the user's for being there.
  if (source === path) files.protection.contents.disown(path);
  return files.mayWrite(call, to, "rename", {}, examineArrival(call, source, to, facts));
}

/** Undefined when it may be moved, or else the errno. */
function moveContents(call: Call, from: string, to: string, isLeaving = true): number | undefined {
  const { files, paths, evaluator } = call.gate;
  const { context } = evaluator;
  const isOwn = (path: string): boolean =>
    isPrivateTemporary(path, context) || ownFoldersOf(context).some((own) => isWithin(path, own));
  const [wasGuarded, real] = [!isOwn(from), paths.hostPath(from)];
  if (!wasGuarded && isOwn(to)) return undefined;
  const folders: { name: string; gitFolder?: string }[] = [
    { name: "", gitFolder: files.protection.gitFolderOf(to) },
  ];
  for (const { name: folder, gitFolder: above } of folders) {
    const entries = listFolder(real + folder);
    const hasHead = entries.some(({ name, type }) => name === "HEAD" && type !== "folder");
    const gitFolder = hasHead ? to + folder : (to + folder).endsWith("/hooks") ? above : undefined;
    for (const { path: source, type } of entries) {
      const name = source.slice(real.length);
      // A repository that moves whole between guarded places is as it was judged.
      if (wasGuarded && !isOwn(to) && name.endsWith("/.git") && type === "folder") continue;
      if (type === "folder") folders.push({ name, gitFolder });
      else {
        const old = { ...reach(source), path: from + name };
        const leaves =
          isLeaving && wasGuarded && evaluator.mayBeProtected(old.path)
            ? files.mayWrite(call, old, "rename", { to: to + name }, LEAVES)
            : true;
        const mayCount = gitFolder !== undefined || evaluator.mayBeProtected(to + name);
        if (!leaves || (mayCount && !mayArrive(call, source, to + name, gitFolder))) return ERRNO.EACCES;
      }
    }
  }
  return undefined;
}

/** Judges and records a rename. Undefined when it may go ahead, or else the errno. */
export function judgeMove(call: Call, from: Target, to: Target): number | undefined {
  const { files, paths } = call.gate;
  // A reviewer is shown one path, and not what a link or a folder would bring there.
  call.mayAsk &&= typeOf(from) === "file";
  if (!files.mayWrite(call, from, "rename", { to: to.path }, LEAVES))
    return exists(from) ? ERRNO.EACCES : ERRNO.ENOENT;
  if (!exists(from)) return undefined;
  const detail = { from: from.path };
  if (typeOf(from) !== "folder") {
    const source = paths.hostPath(from.path);
    const mayLand =
      files.mayWrite(call, to, "rename", detail, examineArrival(call, source, to, { op: "rename" })) &&
      mayBecomeGitFolder(call, to) &&
      (typeOf(from) !== "link" || mayShowThrough(call, to, readContent(source)));
    return mayLand ? undefined : ERRNO.EACCES;
  }
  // A folder is judged by the files in it. Saying that it exists keeps it from taking a temporary file's name.
  const mayLand = files.mayWrite(
    call,
    exists(to) ? to : { ...to, status: from.status },
    "rename",
    detail,
    LEAVES,
  );
  return mayLand ? moveContents(call, from.path, to.path) : ERRNO.EACCES;
}
