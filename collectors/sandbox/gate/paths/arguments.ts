import { AT_FDCWD, AT_SYMLINK_NOFOLLOW, ERRNO } from "@/collectors/linux/constants";
import type { Call } from "../call";
import { fail, PROCEED, type Reply } from "../reply";
import type { Lookup, Reached } from "./resolver";

/** Which arguments of a call name a file. With no `folder`, the path starts from the working folder. */
export interface PathArgument {
  folder?: number;
  path: number;
}

export const FIRST_PATH: PathArgument = { path: 0 };
export const FIRST_PATH_AT: PathArgument = { folder: 0, path: 1 };

/** The file that a call is about. */
export type Target = Reached;

export function isReply(value: Target | Reply): value is Reply {
  return "action" in value;
}

export function lookupFor(atFlags: number): Lookup {
  return atFlags & AT_SYMLINK_NOFOLLOW ? "no-follow" : "follow";
}

/** The file behind a descriptor, or the reply for a call that names none. */
export function descriptorTarget(call: Call, descriptor: number): Target | Reply {
  return settle(call, call.gate.paths.descriptor(call.thread, descriptor));
}

/** The file that a path argument reaches, or the reply for a call whose path leads nowhere. */
export function pathTarget(
  call: Call,
  argument: PathArgument,
  lookup: Lookup,
  options: { mayBeEmpty?: boolean; confined?: boolean } = {},
): Target | Reply {
  const { thread, gate } = call;
  const folder = argument.folder === undefined ? AT_FDCWD : thread.int(argument.folder);
  const text = thread.readString(thread.pointer(argument.path));
  if (typeof text === "number") return call.unreadable(text);
  if (text === "") return options.mayBeEmpty ? descriptorTarget(call, folder) : fail(ERRNO.ENOENT);
  const reached = gate.paths.resolve(thread, folder, text, lookup, options.confined);
  // To the job, the link in its home to a writable file is that file, also when it is replaced or removed.
  const mayBeLinked = lookup !== "follow" && gate.homeLinks.size > 0 && gate.opensFiles;
  const linked = mayBeLinked && typeof reached !== "number" && gate.homeLinks.get(reached.path);
  const target = linked ? gate.paths.resolve(thread, AT_FDCWD, linked, lookup) : reached;
  return settle(call, linked && typeof target !== "number" ? { ...target, requested: text } : target);
}

function settle(call: Call, reached: Reached | number): Target | Reply {
  if (reached === -ERRNO.EBADF) return fail(ERRNO.EBADF);
  return typeof reached === "number" ? call.unreadable(reached) : reached;
}

/** The errno with which the lookup of a path ends, unless only its last name is missing. */
export function lookupError({ status, isOrphan }: Reached): number | undefined {
  return typeof status === "number" && (status !== -ERRNO.ENOENT || isOrphan) ? -status : undefined;
}

/**
 * For an allowed call. If the gate could not follow its path to the end, the call fails the same way
 * here and now: were the kernel to get further, it would reach a file that nobody judged.
 */
export function proceedTo(call: Call, targets: readonly Reached[], reply: Reply = PROCEED): Reply {
  if (!call.gate.recorder.enforcing) return reply;
  for (const target of targets) {
    const error = lookupError(target);
    if (error !== undefined) return fail(error);
  }
  return reply;
}
