import type { WriteOp } from "@/lib/policy/attempt";
import { AT, ERRNO, RENAME_EXCHANGE } from "../../kernel/constants";
import type { Call, Traps } from "../call";
import {
  FIRST_PATH,
  FIRST_PATH_AT,
  isReply,
  pathTarget,
  proceedTo,
  type PathArgument,
} from "../paths/arguments";
import { exists, typeOf, type Reached } from "../paths/resolver";
import { forbidSetId, grantsRoot } from "../paths/set-id";
import { fail, proceedThen, type Reply } from "../reply";

const SECOND_PATH: PathArgument = { path: 1 };
const SECOND_PATH_AT: PathArgument = { folder: 2, path: 3 };

function create(call: Call, argument: PathArgument, op: WriteOp): Reply {
  const target = pathTarget(call, argument, "entry");
  if (isReply(target)) return target;
  // `mkdir -p` asks for every folder on the way, and that changes nothing.
  if (op === "mkdir" && exists(target)) return fail(ERRNO.EEXIST);
  const { thread, gate } = call;
  const to = op === "symlink" ? thread.readString(thread.pointer(0)) : undefined;
  if (!gate.files.mayWrite(call, target, op, to === undefined ? {} : { to })) return fail(ERRNO.EACCES);
  if (gate.broker?.covers(target.path)) {
    if (op === "mkdir") return gate.broker.mkdir(call, target.path, thread.int(argument.path + 1));
    if (typeof to === "string") return gate.broker.symlink(to, target.path);
  }
  return proceedTo(call, [target]);
}

function makeNode(call: Call, argument: PathArgument): Reply {
  return grantsRoot(call.thread.int(argument.path + 1))
    ? forbidSetId(call)
    : create(call, argument, "create");
}

/** Lets through a call that takes these entries away from where they are. */
function displace(call: Call, targets: Reached[]): Reply {
  const { gate, thread } = call;
  const reply = proceedTo(call, targets);
  const altersRoutes = targets.some((target) => typeOf(target) === "folder" || typeOf(target) === "link");
  if (reply.action !== "proceed" || !altersRoutes) return reply;
  gate.paths.beginChange(thread);
  return proceedThen(() => gate.paths.endChange(thread));
}

function remove(call: Call, argument: PathArgument, flags = 0): Reply {
  const target = pathTarget(call, argument, "entry");
  if (isReply(target)) return target;
  const { files, broker, paths } = call.gate;
  if (!files.mayWrite(call, target, "remove")) return fail(exists(target) ? ERRNO.EACCES : ERRNO.ENOENT);
  if (!broker?.covers(target.path)) return displace(call, [target]);
  paths.forget();
  return broker.remove(target.path, flags);
}

function rename(call: Call, source: PathArgument, destination: PathArgument, flags = 0): Reply {
  const from = pathTarget(call, source, "entry");
  if (isReply(from)) return from;
  const to = pathTarget(call, destination, "entry");
  if (isReply(to)) return to;
  const { files, broker, paths } = call.gate;
  const mayCarry = (moved: Reached, place: Reached): boolean =>
    typeOf(moved) !== "folder" || files.mayMoveContents(call, moved.path, place.path);
  const permitted =
    files.mayWrite(call, from, "rename", { to: to.path }) &&
    files.mayWrite(call, to, "rename", { from: from.path }) &&
    mayCarry(from, to) &&
    (!(flags & RENAME_EXCHANGE) || mayCarry(to, from));
  if (!permitted) return fail(ERRNO.EACCES);
  if (!broker?.mustRename(from.path, to.path)) return displace(call, [from, to]);
  paths.forget();
  return broker.rename(from.path, to.path, flags);
}

/** A second name can be read and written in the first one's stead, so the file must allow both. */
function link(call: Call, source: PathArgument, destination: PathArgument, flags = 0): Reply {
  const mayBeEmpty = (flags & AT.EMPTY_PATH) !== 0;
  const from = pathTarget(call, source, flags & AT.FOLLOW ? "follow" : "no-follow", { mayBeEmpty });
  if (isReply(from)) return from;
  const to = pathTarget(call, destination, "entry");
  if (isReply(to)) return to;
  const { files } = call.gate;
  if (!files.mayRead(call, from, "read")) return fail(ERRNO.EACCES);
  // Told that the two are on different devices, programs make a copy.
  if (!files.mayWrite(call, from, "link", { to: to.path })) return fail(ERRNO.EXDEV);
  const permitted = files.mayWrite(call, to, typeOf(from) === "link" ? "symlink" : "create", {
    from: from.path,
  });
  return permitted ? proceedTo(call, [from, to]) : fail(ERRNO.EACCES);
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
  rmdir: { handle: (call) => remove(call, FIRST_PATH, AT.REMOVE_FOLDER) },
  rename: { handle: (call) => rename(call, FIRST_PATH, SECOND_PATH) },
  renameat: { handle: (call) => rename(call, FIRST_PATH_AT, SECOND_PATH_AT) },
  renameat2: { handle: (call) => rename(call, FIRST_PATH_AT, SECOND_PATH_AT, call.thread.int(4)) },
  link: { handle: (call) => link(call, FIRST_PATH, SECOND_PATH) },
  linkat: { handle: (call) => link(call, FIRST_PATH_AT, SECOND_PATH_AT, call.thread.int(4)) },
};
