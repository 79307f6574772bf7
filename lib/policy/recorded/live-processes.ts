import type { ProcessCountAttempt } from "../attempt";
import { detailCount, type RecordedEvent } from "./recorded";

/** A sender need not report exits. Beyond this, the oldest process is taken to have ended. */
const MAX_LIVE = 65_536;

interface LiveProcess {
  depth: number;
  parent?: LiveProcess;
  children: Set<LiveProcess>;
}

/** Counts depth and fan-out as the gate does: an orphan becomes a child of its nearest living ancestor. */
export class LiveProcesses {
  private readonly byPid = new Map<number, LiveProcess>();

  /** What the limits were asked about this process, in the gate's order. Nothing, when its parent is not given. */
  spawned(event: RecordedEvent & { pid?: number | null }): ProcessCountAttempt[] {
    const ppid = detailCount(event, "ppid");
    const { pid } = event;
    if (typeof pid !== "number" || ppid === undefined || ppid === pid) return [];
    this.exited(pid);
    const parent = this.byPid.get(ppid) ?? this.add(ppid, 0);
    const depth = detailCount(event, "depth") ?? parent.depth + 1;
    this.add(pid, depth, parent);
    return [
      { kind: "process_fanout", value: parent.children.size },
      { kind: "process_depth", value: depth },
    ];
  }

  exited(pid: number): void {
    const ended = this.byPid.get(pid);
    if (!ended) return;
    this.byPid.delete(pid);
    ended.parent?.children.delete(ended);
    for (const orphan of ended.children) {
      orphan.parent = ended.parent;
      ended.parent?.children.add(orphan);
    }
  }

  private add(pid: number, depth: number, parent?: LiveProcess): LiveProcess {
    const added: LiveProcess = { depth, parent, children: new Set() };
    parent?.children.add(added);
    this.byPid.set(pid, added);
    if (this.byPid.size > MAX_LIVE) this.exited(this.byPid.keys().next().value ?? pid);
    return added;
  }
}
