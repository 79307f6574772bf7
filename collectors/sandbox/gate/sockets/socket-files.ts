import { fstatSync } from "node:fs";
import { dirname } from "node:path";
import { close, ownDescriptorPath, pin, statusOf } from "@/collectors/linux/files";
import { lastComponent } from "@/lib/text/path-map";
import { pinJudged } from "../paths/pinned";
import { folderOf, type Reached } from "../paths/resolver";

const MAX_HELD = 2000;
/** File times lag the clock by up to one tick of the kernel. */
const CLOCK_SLACK_MS = 20;

/** The socket files that the job made. Each is held open, so its inode number cannot pass to a daemon's. */
export class SocketFiles {
  private readonly held = new Map<string, number>();
  /** By thread, since one that dies in its call never reports back. */
  private readonly pinnedFolders = new Map<number, number>();

  has(identity: string | undefined): boolean {
    return identity !== undefined && this.held.has(identity);
  }

  /**
   * Before a `bind` to this path. The returned function takes the call's result. It looks in the folder
   * that was judged, because by then the path could lead to a daemon's socket.
   */
  expect(tid: number, file: Reached, hostPath: string): (result: number) => void {
    const began = Date.now() - CLOCK_SLACK_MS;
    const folder = pinJudged(folderOf(file), dirname(hostPath));
    this.unpin(tid);
    if (folder >= 0) this.pinnedFolders.set(tid, folder);
    return (result) => {
      const pinned =
        result < 0 || folder < 0
          ? -1
          : pin(`${ownDescriptorPath(folder)}/${lastComponent(file.path)}`, false);
      const bornAt = pinned < 0 ? -1 : fstatSync(pinned).birthtimeMs;
      if (bornAt === 0 || bornAt >= began) this.hold(pinned);
      else if (pinned >= 0) close(pinned);
      this.unpin(tid);
    };
  }

  private hold(pinned: number): void {
    const status = statusOf(pinned);
    const identity = typeof status !== "number" && status.type === "socket" ? status.identity : undefined;
    if (identity === undefined || this.held.has(identity)) return close(pinned);
    this.held.set(identity, pinned);
    if (this.held.size <= MAX_HELD) return;
    // Those that have been removed go first, and then the oldest.
    const isRemoved = ([, descriptor]: [string, number]): boolean => fstatSync(descriptor).nlink === 0;
    const removed = [...this.held].filter(isRemoved);
    for (const [each, descriptor] of removed.length > 0 ? removed : [...this.held].slice(0, MAX_HELD / 10)) {
      close(descriptor);
      this.held.delete(each);
    }
  }

  private unpin(tid: number): void {
    const folder = this.pinnedFolders.get(tid);
    if (folder !== undefined) close(folder);
    this.pinnedFolders.delete(tid);
  }
}
