import { encodeBytes } from "@/collectors/linux/byte-strings";
import {
  AT_EMPTY_PATH,
  AT_REMOVEDIR,
  AT_SYMLINK_FOLLOW,
  ERRNO,
  RENAME_EXCHANGE,
  RENAME_NOREPLACE,
} from "@/collectors/linux/constants";
import type { WriteOp } from "@/lib/policy/attempt";
import type { Call, Traps } from "../call";
import {
  FIRST_PATH,
  FIRST_PATH_AT,
  isReply,
  lookupError,
  pathTarget,
  proceedTo,
  type PathArgument,
  type Target,
} from "../paths/arguments";
import type { Broker } from "../paths/broker";
import { exists, typeOf } from "../paths/resolver";
import { forbidSetId, grantsRoot } from "../paths/set-id";
import { readContent } from "../protection/contents";
import { examineLink, judgeMove, mayBecomeGitFolder, mayShowThrough } from "../protection/placing";
import { answer, fail, type Reply } from "../reply";

const SECOND_PATH: PathArgument = { path: 1 };
const SECOND_PATH_AT: PathArgument = { folder: 2, path: 3 };

/** The gate acts on the judged path, which has lost the `.` or the slash for which the kernel would refuse the call. */
function spellingError(target: Target, isFolder: boolean): number | undefined {
  const { requested = "" } = target;
  const isOdd = requested.endsWith(".") || requested.endsWith("/");
  if (isOdd && /(^|\/)\.\.?\/*$/.test(requested)) return ERRNO.EINVAL;
  return requested.endsWith("/") && !isFolder ? ERRNO.ENOTDIR : undefined;
}

/** Makes a permitted call for the job, or where there is no broker, lets the job make it. */
function carryOut(call: Call, targets: Target[], act: (broker: Broker) => number, op?: WriteOp): Reply {
  const { gate, thread } = call;
  const isFolder = op === "mkdir" || targets.some((target) => typeOf(target) === "folder");
  // A route to a folder that has been removed leads nowhere, until a link or another folder takes its place.
  const altersRoutes =
    op === "symlink" || (isFolder && op === undefined) || targets.some((target) => typeOf(target) === "link");
  if (op === "remove" && isFolder) gate.paths.folders.working.forget();
  if (gate.broker) {
    const error = targets
      .map((target) => lookupError(target) ?? spellingError(target, isFolder))
      .find(Boolean);
    if (altersRoutes) gate.paths.forget();
    return error === undefined ? answer(act(gate.broker)) : fail(error);
  }
  const reply = proceedTo(call, targets);
  if (reply.action === "proceed" && altersRoutes) gate.paths.beginChange(thread);
  return reply;
}

function create(call: Call, argument: PathArgument, op: WriteOp): Reply {
  const target = pathTarget(call, argument, "entry");
  if (isReply(target)) return target;
  // `mkdir -p` asks for every folder on the way, and that changes nothing.
  if (exists(target)) return fail(ERRNO.EEXIST);
  const { thread, gate } = call;
  const to = op === "symlink" ? thread.readString(thread.pointer(0)) : undefined;
  if (typeof to === "number") return call.unreadable(to);
  const content = to === undefined ? undefined : { bytes: encodeBytes(to), mode: 0, isLink: true };
  const facts = content && examineLink(call, target, content);
  if (!gate.files.mayWrite(call, target, op, to === undefined ? undefined : { to }, facts))
    return fail(ERRNO.EACCES);
  if (op !== "mkdir" && !(mayBecomeGitFolder(call, target) && mayShowThrough(call, target, content)))
    return fail(ERRNO.EACCES);
  const mode = thread.int(argument.path + 1);
  const act = (broker: Broker): number =>
    to === undefined
      ? broker.make(thread, op === "mkdir" ? "mkdirat" : "mknodat", target, mode)
      : broker.symlink(to, target);
  return carryOut(call, [target], act, op);
}

function makeNode(call: Call, argument: PathArgument): Reply {
  return grantsRoot(call.thread.int(argument.path + 1))
    ? forbidSetId(call)
    : create(call, argument, "create");
}

function remove(call: Call, argument: PathArgument, flags = 0): Reply {
  const target = pathTarget(call, argument, "entry");
  if (isReply(target)) return target;
  if (!call.gate.files.mayWrite(call, target, "remove"))
    return fail(exists(target) ? ERRNO.EACCES : ERRNO.ENOENT);
  return carryOut(call, [target], (broker) => broker.remove(target, flags), "remove");
}

function rename(call: Call, source: PathArgument, destination: PathArgument, flags = 0): Reply {
  const from = pathTarget(call, source, "entry");
  if (isReply(from)) return from;
  const to = pathTarget(call, destination, "entry");
  if (isReply(to)) return to;
  if (flags & RENAME_NOREPLACE && exists(from) && exists(to)) return fail(ERRNO.EEXIST);
  const error =
    judgeMove(call, from, to) ?? (flags & RENAME_EXCHANGE ? judgeMove(call, to, from) : undefined);
  if (error === undefined && !exists(from) && call.gate.recorder.enforcing)
    return fail(lookupError(from) ?? ERRNO.ENOENT);
  return error === undefined
    ? carryOut(call, [from, to], (broker) => broker.rename(from, to, flags))
    : fail(error);
}

/** A hard link gives access to the source file, so the job must be allowed to read and write that file. */
function link(call: Call, source: PathArgument, destination: PathArgument, flags = 0): Reply {
  const mayBeEmpty = (flags & AT_EMPTY_PATH) !== 0;
  const from = pathTarget(call, source, flags & AT_SYMLINK_FOLLOW ? "follow" : "no-follow", { mayBeEmpty });
  if (isReply(from)) return from;
  const to = pathTarget(call, destination, "entry");
  if (isReply(to)) return to;
  const { files, broker } = call.gate;
  if (!files.mayRead(call, from, "read")) return fail(ERRNO.EACCES);
  // Fail with EXDEV, which makes programs copy the file instead of linking it.
  if (!files.mayWrite(call, from, "link", { to: to.path }) || broker?.mayLink(from.path, to.path) === false)
    return fail(ERRNO.EXDEV);
  if (exists(to)) return fail(ERRNO.EEXIST);
  // Through its first name the job could change a protected file afterwards, so even harmless content is copied.
  const isRoutine = typeOf(from) === "file" && files.isRoutineWrite(call, to, "create");
  const content = isRoutine ? undefined : readContent(call.gate.paths.hostPath(from.path));
  const facts = examineLink(call, to, content);
  if (facts?.finding === "harmless" && call.gate.recorder.enforcing) return fail(ERRNO.EXDEV);
  const op = typeOf(from) === "link" ? "symlink" : "create";
  const permitted =
    files.mayWrite(call, to, op, { from: from.path }, facts) &&
    mayBecomeGitFolder(call, to) &&
    mayShowThrough(call, to, content);
  return permitted ? carryOut(call, [from, to], (each) => each.link(from, to)) : fail(ERRNO.EACCES);
}

/** Calls that add, remove or move a folder's entries. */
export const ENTRY_TRAPS: Traps = {
  mkdir: { handle: (call) => create(call, FIRST_PATH, "mkdir") },
  mkdirat: { handle: (call) => create(call, FIRST_PATH_AT, "mkdir") },
  mknod: { handle: (call) => makeNode(call, FIRST_PATH) },
  mknodat: { handle: (call) => makeNode(call, FIRST_PATH_AT) },
  symlink: { handle: (call) => create(call, SECOND_PATH, "symlink") },
  symlinkat: { handle: (call) => create(call, { folder: 1, path: 2 }, "symlink") },
  unlink: { handle: (call) => remove(call, FIRST_PATH) },
  unlinkat: { handle: (call) => remove(call, FIRST_PATH_AT, call.thread.int(2)) },
  rmdir: { handle: (call) => remove(call, FIRST_PATH, AT_REMOVEDIR) },
  rename: { handle: (call) => rename(call, FIRST_PATH, SECOND_PATH) },
  renameat: { handle: (call) => rename(call, FIRST_PATH_AT, SECOND_PATH_AT) },
  renameat2: { handle: (call) => rename(call, FIRST_PATH_AT, SECOND_PATH_AT, call.thread.int(4)) },
};

export const LINK_TRAPS: Traps = {
  link: { handle: (call) => link(call, FIRST_PATH, SECOND_PATH) },
  linkat: { handle: (call) => link(call, FIRST_PATH_AT, SECOND_PATH_AT, call.thread.int(4)) },
};
