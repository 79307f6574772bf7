import {
  __O_TMPFILE,
  AT_FDCWD,
  ERRNO,
  O_ACCMODE,
  O_CLOEXEC,
  O_CREAT,
  O_EXCL,
  O_NOFOLLOW,
  O_NONBLOCK,
  O_PATH,
  O_RDONLY,
  O_TRUNC,
  O_WRONLY,
  OPEN_HOW,
  RESOLVE_IN_ROOT,
} from "@/collectors/linux/constants";
import { openExactly, statusOfPath } from "@/collectors/linux/files";
import { LANDLOCK_ABI } from "@/collectors/linux/landlock-abi";
import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import { PASSWD } from "@/collectors/sandbox/home/passwd";
import { unseenDocument } from "@/collectors/sandbox/view/unseen-files";
import type { ReadAttempt } from "@/lib/policy/attempt";
import type { Call, Traps } from "../call";
import type { WriteFacts } from "../paths/access";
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
import { openFor } from "../paths/opening";
import { ownerOfMemory, openOwnMemory } from "../paths/own-memory";
import { redirectOpen } from "../paths/redirect";
import { exists, typeOf, type Reached } from "../paths/resolver";
import { forbidSetId, grantsRoot, IS_ROOT } from "../paths/set-id";
import { draftInstead, mayBecomeGitFolder } from "../protection/placing";
import { answer, fail, handOver, PROCEED, proceedThen, type Reply } from "../reply";

const CREATE_NEW = O_CREAT | O_EXCL;
/** Stands for the file that `O_TMPFILE` makes in a folder. */
const UNNAMED_FILE = "(unnamed)";

/** Opening one waits for a carrier. */
const SERIAL_LINE = /^\/dev\/tty./;

/** One call of the `open` family. */
interface Opening {
  call: Call;
  argument: PathArgument;
  flags: number;
  mode: number;
}

function open(call: Call, argument: PathArgument, flags: number, mode: number, confined = false): Reply {
  const follows = !(flags & O_NOFOLLOW) && (flags & CREATE_NEW) !== CREATE_NEW;
  const target = pathTarget(call, argument, follows ? "follow" : "no-follow", { confined });
  if (isReply(target)) return target;
  const { files } = call.gate;
  call.thread.mayBlock =
    typeOf(target) === "pipe" || (typeOf(target) === "other" && SERIAL_LINE.test(target.path));
  // An O_PATH descriptor reveals no more than `stat`. It is refused only for a blocked file, where its one use is to
  // reopen it.
  if (flags & O_PATH) {
    call.mayAsk = false;
    const decision = typeOf(target) === "folder" ? undefined : files.probeRead(call, target);
    const isHarmless = !decision || decision.allowed || decision.entry === undefined;
    return isHarmless || files.mayRead(call, target, "read") ? PROCEED : fail(ERRNO.EACCES);
  }
  const opening = { call, argument, flags, mode };
  const readOnly = (flags & O_ACCMODE) === O_RDONLY;
  const owner = readOnly ? undefined : ownerOfMemory(call, target);
  if (owner) return openOwnMemory(call, target, owner, flags);
  const changes = !readOnly || flags & O_TRUNC || (flags & O_CREAT && !exists(target));
  return changes ? openToWrite(opening, target) : openToRead(opening, target);
}

function openToRead(opening: Opening, target: Target): Reply {
  const { call, flags } = opening;
  const { files, broker } = call.gate;
  const unseen = exists(target) ? undefined : openUnseen(opening, target);
  if (unseen) return unseen;
  const standIn = standInFor(call, target);
  const judged = standIn === undefined || target.path === PASSWD ? target : standIn;
  // Report a missing file as ENOENT even when it is denied: the dynamic loader tries its next folder on
  // ENOENT, but aborts on EACCES.
  if (!files.mayRead(call, judged, typeOf(target) === "folder" ? "list" : "read"))
    return fail(target.status === -ERRNO.ENOENT ? ERRNO.ENOENT : ERRNO.EACCES);
  if (standIn) return openInstead(opening, standIn);
  // A folder from the host's mounts would lead round the job's masks.
  if (call.isApproved)
    return deliver(opening, typeOf(target) === "folder" ? throughJobsMounts(call, target) : target);
  const isPlain = typeOf(target) === "file" || typeOf(target) === "folder";
  if (!isPlain || !(flags & O_CREAT || broker?.isUngranted(target.path))) return proceedTo(call, [target]);
  if (files.probeWrite(call, target).allowed) return deliver(opening, target);
  return flags & O_CREAT ? deliver(opening, throughJobsMounts(call, target)) : proceedTo(call, [target]);
}

/** A job that finds nothing in its own home or /tmp may mean the user's file there, which a reviewer can allow. */
function openUnseen({ call, flags }: Opening, target: Target): Reply | undefined {
  const { approvals, evaluator, files } = call.gate;
  const path = approvals && unseenDocument(target.path, evaluator.context);
  if (!approvals || !path) return undefined;
  const file = { path, handle: path, status: statusOfPath(path, false) };
  const { program } = call.process;
  const attempt: ReadAttempt = {
    kind: "fs_read",
    op: "read",
    path: files.judgedPath(file),
    exists: true,
    isHosts: true,
    program,
  };
  const denial = evaluator.judge(attempt);
  const decision = denial.allowed ? denial : approvals.review(call, attempt, denial, file);
  if (!call.isApproved) return undefined;
  call.record(attempt, decision, path, { op: "read", exists: true, unseen: true, requested: target.path });
  const opened = openExactly(path, O_CLOEXEC | O_NONBLOCK, 0);
  return opened < 0 ? answer(opened) : handOver(opened, flags);
}

/** Through a descriptor from the host's mounts, a job could change the mode of a file that it may only read. */
function throughJobsMounts({ gate, thread }: Call, target: Target): Target {
  if (!gate.confinement.namespaces || target.viaDescriptor || target.path.startsWith("/proc/")) return target;
  return {
    ...target,
    handle: `/proc/${thread.tid}/root${target.path}`,
    viaDescriptor: true,
    shape: undefined,
  };
}

function openToWrite(opening: Opening, target: Target): Reply {
  const { call, flags, mode } = opening;
  const { files } = call.gate;
  const isUnnamed = (flags & __O_TMPFILE) !== 0;
  const ownFolder = isUnnamed ? ownTemporaryFor(call, target) : undefined;
  const written = isUnnamed
    ? {
        ...target,
        path: `${(ownFolder ?? target).path}/${UNNAMED_FILE}`,
        status: -ERRNO.ENOENT,
        shape: undefined,
      }
    : target;
  if (flags & (O_CREAT | __O_TMPFILE) && grantsRoot(mode)) return forbidSetId(call);
  const creates = isUnnamed || (flags & O_CREAT && !exists(target));
  const draft = isUnnamed ? undefined : draftInstead(call, target, flags);
  if (typeof draft === "object") return openInstead(opening, draft);
  const isFutile = exists(target) && (flags & CREATE_NEW) === CREATE_NEW;
  const facts: WriteFacts =
    draft === "unjudged" ? { finding: "harmless" } : { isFutile: isFutile || undefined };
  if (!files.mayWrite(call, written, creates ? "create" : "write", undefined, facts))
    return fail(isFutile ? ERRNO.EEXIST : creates || exists(target) ? ERRNO.EACCES : ERRNO.ENOENT);
  if (creates && !mayBecomeGitFolder(call, written)) return fail(ERRNO.EACCES);
  const readOnly = (flags & O_ACCMODE) === O_RDONLY;
  if (readOnly && flags & O_TRUNC && kernelMissesTruncation(call)) return fail(ERRNO.EACCES);
  if (ownFolder) return openInstead(opening, ownFolder);

  const reply = deliver(opening, target);
  if (!target.path.endsWith("/ptmx")) return reply;
  const claim = (task: number | string, descriptor: number): void => {
    const terminal = fieldOf(readProcText(`${task}/fdinfo/${descriptor}`) ?? "", "tty-index");
    if (terminal !== undefined) files.shared?.claim(`/dev/pts/${terminal}`);
  };
  if (reply.action === "hand over") claim("self", reply.descriptor);
  return reply === PROCEED ? proceedThen((descriptor) => claim(call.thread.tid, descriptor)) : reply;
}

/** The gate opens the file where it can hand it over. Elsewhere the job does, and could race. */
function deliver({ call, flags, mode }: Opening, target: Target): Reply {
  const { broker, opensFiles } = call.gate;
  if (!broker || !opensFiles) return proceedTo(call, [target]);
  const error =
    lookupError(target) ?? (!exists(target) && target.requested?.endsWith("/") ? ERRNO.EISDIR : undefined);
  return error === undefined ? openFor(call, broker, target, flags, mode) : fail(error);
}

/** Opens another file than the one that the job named. */
function openInstead(opening: Opening, other: Reached): Reply {
  const { call, argument } = opening;
  if (call.gate.opensFiles) return deliver(opening, other);
  return redirectOpen(call, argument, other.path) ?? fail(ERRNO.EACCES);
}

/** One of the job's own files, unless the job has put a link there that leads elsewhere. */
function ownFile({ gate, thread }: Call, path: string): Reached | undefined {
  const reached = gate.paths.resolve(thread, AT_FDCWD, path, "follow");
  return typeof reached !== "number" && reached.path === path && exists(reached) ? reached : undefined;
}

/** The job's own passwd, or the harmless part of a settings file that it may not read. */
function standInFor(call: Call, target: Target): Reached | undefined {
  const { standIns, files } = call.gate;
  const path = standIns.get(target.path);
  if (path === undefined || (target.path !== PASSWD && files.probeRead(call, target).allowed))
    return undefined;
  const standIn = ownFile(call, path);
  return standIn && (typeOf(standIn) === "file" || path === "/dev/null") ? standIn : undefined;
}

/** `tmpfile` ignores TMPDIR. Its file has no name, so a job with no /tmp of its own can have it in TMPDIR instead. */
function ownTemporaryFor(call: Call, target: Target): Reached | undefined {
  const { privateFolder } = call.gate.evaluator.context;
  const isRefused = /^(\/var)?\/tmp$/.test(target.path) && !call.gate.files.probeWrite(call, target).allowed;
  return privateFolder !== undefined && isRefused ? ownFile(call, `${privateFolder}/tmp`) : undefined;
}

function kernelMissesTruncation({ gate }: Call): boolean {
  return (
    gate.recorder.enforcing && !gate.opensFiles && gate.confinement.landlockAbi < LANDLOCK_ABI.truncation
  );
}

function openat2(call: Call): Reply {
  // Its flags and mode lie in memory, where a right to write could be added after the check. Callers fall
  // back to openat.
  const { opensFiles, recorder } = call.gate;
  if (opensFiles || kernelMissesTruncation(call) || (IS_ROOT && recorder.enforcing))
    return fail(ERRNO.ENOSYS);
  const how = call.thread.readBytes(call.thread.pointer(2), OPEN_HOW.size);
  if (!how) return call.unreadable(-ERRNO.EFAULT);
  const confined = (how.readUInt32LE(OPEN_HOW.resolve) & RESOLVE_IN_ROOT) !== 0;
  return open(call, FIRST_PATH_AT, how.readInt32LE(OPEN_HOW.flags), how.readInt32LE(OPEN_HOW.mode), confined);
}

export const OPEN_TRAPS: Traps = {
  openat: { handle: (call) => open(call, FIRST_PATH_AT, call.thread.int(2), call.thread.int(3)) },
  open: { handle: (call) => open(call, FIRST_PATH, call.thread.int(1), call.thread.int(2)) },
  creat: {
    handle: (call) => open(call, FIRST_PATH, O_WRONLY | O_CREAT | O_TRUNC, call.thread.int(1)),
  },
  openat2: { handle: openat2 },
};
