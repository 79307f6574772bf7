import { dirname } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import { isClosedToOthers } from "@/collectors/sandbox/view/closed-to-others";

/** A process may read its own entries, and the gate has other rules for those of the rest. */
const OF_A_PROCESS = /^\/proc\/(self|\d+)(\/|$)/;
const MAX_REMEMBERED = 50_000;

/** Tells which of the system's files no user but root could read. No job can change those, so answers are kept. */
export class RootsOwnFiles {
  private readonly known = new Map<string, boolean>();

  has(path: string): boolean {
    if (path === "/" || OF_A_PROCESS.test(path)) return false;
    let isClosed = this.known.get(path);
    if (isClosed === undefined) {
      if (this.known.size >= MAX_REMEMBERED) this.known.clear();
      this.known.set(path, (isClosed = this.has(dirname(path)) || isClosedToOthers(linkStatus(path))));
    }
    return isClosed;
  }
}
