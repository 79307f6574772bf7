import { PASSWD } from "../../home/passwd";
import { ERRNO, OPEN, RESOLVE } from "../../kernel/constants";
import { LANDLOCK_ABI } from "../../kernel/landlock-abi";
import { fieldOf, readProcText } from "../../proc/read";
import type { Call, Traps } from "../call";
import {
  FIRST_PATH,
  FIRST_PATH_AT,
  isReply,
  pathTarget,
  proceedTo,
  type PathArgument,
  type Target,
} from "../paths/arguments";
import { redirectOpen } from "../paths/redirect";
import { exists, typeOf } from "../paths/resolver";
import { forbidSetId, grantsRoot, IS_ROOT } from "../paths/set-id";
import { fail, PROCEED, proceedThen, type Reply } from "../reply";

const OPEN_HOW = { size: 24, flags: 0, mode: 8, resolve: 16 } as const;
const CREATE_NEW = OPEN.CREATE | OPEN.EXCLUSIVE;
/** Stands for the file that `O_TMPFILE` makes in a folder. */
const UNNAMED_FILE = "(unnamed)";

function open(call: Call, argument: PathArgument, flags: number, mode: number, confined = false): Reply {
  const follows = !(flags & OPEN.NO_FOLLOW) && (flags & CREATE_NEW) !== CREATE_NEW;
  const target = pathTarget(call, argument, follows ? "follow" : "no-follow", { confined });
  if (isReply(target)) return target;
  const { files, broker } = call.gate;
  const brokered = (): Reply | undefined =>
    broker?.covers(target.path) && !target.viaDescriptor && files.allows(call, "fs_write", target)
      ? broker.open(call, argument, target, flags, mode)
      : undefined;
  // Such a handle gives no more than `stat` does, but one for a blocked file can only be a step towards it.
  if (flags & OPEN.PATH) {
    const isHarmless = typeOf(target) === "folder" || !files.isBlocked(call, target);
    return isHarmless || files.mayRead(call, target, "read") ? PROCEED : fail(ERRNO.EACCES);
  }

  const readOnly = (flags & OPEN.ACCESS_MODE) === OPEN.READ_ONLY;
  const creates = (flags & OPEN.CREATE) !== 0 && !exists(target);
  if (readOnly && !creates && !(flags & OPEN.TRUNCATE)) {
    const standIn = standInFor(call, target);
    const read = standIn === undefined || target.path === PASSWD ? target : { ...target, path: standIn };
    // Report a missing file as ENOENT even when it is denied: the dynamic loader tries its next folder on
    // ENOENT, but aborts on EACCES.
    if (!files.mayRead(call, read, typeOf(target) === "folder" ? "list" : "read"))
      return fail(target.status === -ERRNO.ENOENT ? ERRNO.ENOENT : ERRNO.EACCES);
    const redirected = standIn === undefined ? brokered() : redirectOpen(call, argument, standIn);
    return redirected ?? proceedTo(call, [target]);
  }

  const ownFolder = flags & OPEN.TEMPORARY ? ownTemporaryFor(call, target) : undefined;
  const permitted =
    flags & OPEN.TEMPORARY
      ? files.mayWrite(
          call,
          { ...target, path: `${ownFolder ?? target.path}/${UNNAMED_FILE}`, status: -ERRNO.ENOENT },
          "create",
        )
      : files.mayWrite(call, target, creates ? "create" : "write");
  if (!permitted || (readOnly && flags & OPEN.TRUNCATE && kernelMissesTruncation(call)))
    return fail(ERRNO.EACCES);
  if (flags & (OPEN.CREATE | OPEN.TEMPORARY) && grantsRoot(mode)) return forbidSetId(call);
  if (ownFolder !== undefined) return redirectOpen(call, argument, ownFolder) ?? fail(ERRNO.EACCES);
  if (!target.path.endsWith("/ptmx")) return brokered() ?? proceedTo(call, [target]);
  return proceedThen((descriptor) => {
    const terminal = fieldOf(readProcText(`${call.thread.tid}/fdinfo/${descriptor}`) ?? "", "tty-index");
    if (terminal !== undefined) files.shared?.claim(`/dev/pts/${terminal}`);
  });
}

/** The job's own passwd, or the harmless part of a settings file that it may not read. */
function standInFor(call: Call, target: Target): string | undefined {
  const standIn = call.gate.standIns.get(target.path);
  const isWanted =
    standIn !== undefined && (target.path === PASSWD || !call.gate.files.allows(call, "fs_read", target));
  return isWanted ? standIn : undefined;
}

/** `tmpfile` ignores TMPDIR. Its file has no name, so a job with no /tmp of its own can have it in TMPDIR instead. */
function ownTemporaryFor(call: Call, target: Target): string | undefined {
  const { privateFolder } = call.gate.evaluator.context;
  const isRefused = /^(\/var)?\/tmp$/.test(target.path) && !call.gate.files.allows(call, "fs_write", target);
  return privateFolder !== undefined && isRefused ? `${privateFolder}/tmp` : undefined;
}

function kernelMissesTruncation({ gate }: Call): boolean {
  return gate.referee.enforcing && gate.confinement.landlockAbi < LANDLOCK_ABI.truncation;
}

function openat2(call: Call): Reply {
  // Its flags and mode lie in memory, where O_TRUNC or set-user-ID could be added after the check.
  // Nor can the broker change them. Callers fall back to openat.
  const { broker, referee } = call.gate;
  if (kernelMissesTruncation(call) || (IS_ROOT && referee.enforcing) || broker?.hasPlaces)
    return fail(ERRNO.ENOSYS);
  const how = call.thread.readBytes(call.thread.pointer(2), OPEN_HOW.size);
  if (!how) return call.unreadable(-ERRNO.EFAULT);
  const confined = (how.readUInt32LE(OPEN_HOW.resolve) & RESOLVE.IN_ROOT) !== 0;
  return open(call, FIRST_PATH_AT, how.readInt32LE(OPEN_HOW.flags), how.readInt32LE(OPEN_HOW.mode), confined);
}

export const OPEN_TRAPS: Traps = {
  openat: { handle: (call) => open(call, FIRST_PATH_AT, call.thread.int(2), call.thread.int(3)) },
  open: { handle: (call) => open(call, FIRST_PATH, call.thread.int(1), call.thread.int(2)) },
  creat: {
    handle: (call) =>
      open(call, FIRST_PATH, OPEN.WRITE_ONLY | OPEN.CREATE | OPEN.TRUNCATE, call.thread.int(1)),
  },
  openat2: { handle: openat2 },
};
