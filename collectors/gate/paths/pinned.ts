import { ERRNO } from "../../kernel/constants";
import { close, ownDescriptorPath, pin, readLink } from "../../kernel/files";
import type { Reached } from "./resolver";

/**
 * Takes hold of the file that was judged, so that the gate can act on it whatever the job does meanwhile.
 * Gives a descriptor to close, or minus the errno.
 */
export function pinJudged(reached: Reached): number {
  if (typeof reached.status === "number") return reached.status;
  const pinned = pin(reached.handle, reached.viaDescriptor ?? false);
  if (pinned < 0) return pinned;
  const actual = String(readLink(ownDescriptorPath(pinned)));
  const isSame = reached.anonymous
    ? !actual.startsWith("/") || /^\/memfd:.* \(deleted\)$/s.test(actual)
    : actual === reached.path || actual === `${reached.path} (deleted)` || isAtHandle(actual, reached);
  if (isSame) return pinned;
  close(pinned);
  return -ERRNO.EACCES;
}

/** A file in the job's own /tmp is reached by its real path on the host, which ends in the path that the job sees. */
function isAtHandle(actual: string, { path, handle }: Reached): boolean {
  return actual === handle.replace(/\/\.$/, "") && actual.endsWith(path);
}
