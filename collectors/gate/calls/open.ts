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
} from "../paths/arguments";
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
  const { files } = call.gate;
  // Such a handle gives no more than `stat` does, but one for a blocked file can only be a step towards it.
  if (flags & OPEN.PATH) {
    const isHarmless = typeOf(target) === "folder" || !files.isBlocked(call, target);
    return isHarmless || files.mayRead(call, target, "read") ? PROCEED : fail(ERRNO.EACCES);
  }

  const readOnly = (flags & OPEN.ACCESS_MODE) === OPEN.READ_ONLY;
  const creates = (flags & OPEN.CREATE) !== 0 && !exists(target);
  if (readOnly && !creates && !(flags & OPEN.TRUNCATE)) {
    if (files.mayRead(call, target, typeOf(target) === "folder" ? "list" : "read"))
      return proceedTo(call, [target]);
    // Search paths carry on past a missing file, but give up at one that is refused.
    return fail(target.status === -ERRNO.ENOENT ? ERRNO.ENOENT : ERRNO.EACCES);
  }

  const permitted =
    flags & OPEN.TEMPORARY
      ? files.mayWrite(
          call,
          { ...target, path: `${target.path}/${UNNAMED_FILE}`, status: -ERRNO.ENOENT },
          "create",
        )
      : files.mayWrite(call, target, creates ? "create" : "write");
  if (!permitted || (readOnly && flags & OPEN.TRUNCATE && kernelMissesTruncation(call)))
    return fail(ERRNO.EACCES);
  if (flags & (OPEN.CREATE | OPEN.TEMPORARY) && grantsRoot(mode)) return forbidSetId(call);
  if (!target.path.endsWith("/ptmx")) return proceedTo(call, [target]);
  return proceedThen((descriptor) => {
    const terminal = fieldOf(readProcText(`${call.thread.tid}/fdinfo/${descriptor}`) ?? "", "tty-index");
    if (terminal !== undefined) files.shared?.claim(`/dev/pts/${terminal}`);
  });
}

function kernelMissesTruncation({ gate }: Call): boolean {
  return gate.referee.enforcing && gate.confinement.landlockAbi < LANDLOCK_ABI.truncation;
}

function openat2(call: Call): Reply {
  // Its flags and mode lie in memory, where O_TRUNC or set-user-ID could be added after the check.
  // Callers fall back to openat.
  if (kernelMissesTruncation(call) || (IS_ROOT && call.gate.referee.enforcing)) return fail(ERRNO.ENOSYS);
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
