import { ERRNO } from "@/collectors/linux/constants";
import { close, ownDescriptorPath, pin, readLink } from "@/collectors/linux/files";
import type { Reached } from "./resolver";

/**
 * Takes hold of the file that was judged, so that the gate can act on it whatever the job does meanwhile.
 * `hostPath` is where it really lies, if that is in the job's own /tmp. Gives a descriptor to close, or minus the errno.
 */
export function pinJudged(reached: Reached, hostPath = reached.path): number {
  if (typeof reached.status === "number") return reached.status;
  const pinned = pin(reached.handle, reached.viaDescriptor ?? false);
  if (pinned < 0) return pinned;
  const actual = String(readLink(ownDescriptorPath(pinned)));
  const isSame = reached.anonymous
    ? !actual.startsWith("/") || /^\/memfd:.* \(deleted\)$/s.test(actual)
    : [reached.path, hostPath].some((path) => actual === path || actual === `${path} (deleted)`);
  if (isSame) return pinned;
  close(pinned);
  return -ERRNO.EACCES;
}
