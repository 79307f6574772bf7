// The watcher and its guard exchange these as lines of JSON.

/** A job's open of a marked file. */
export interface AskedOpen {
  id: number;
  pid: number;
  /** As the opener's mounts show it. */
  path: string;
  /** `DEVICE:INODE`. */
  inode: string;
  isWrite: boolean;
}

/** How the guard tells a job's process from any other: by the first of these that is given. */
export interface GuardScope {
  /** The tracer's map of the jobs' processes. */
  mapId?: number;
  cgroup?: string;
  /** It and its descendants. */
  rootPid?: number;
}

export type GuardOrder =
  | ({ type: "scope" } & GuardScope)
  | { type: "mark"; paths: string[] }
  | { type: "answer"; id: number; isAllowed: boolean };

export type GuardReport =
  | { type: "ready" }
  /** Follows each order to mark, and every open that was waiting when the order came. */
  | { type: "marked"; failed: string[] }
  | ({ type: "open" } & AskedOpen)
  /** Follows each refusal. It fails if the opener has been killed meanwhile. */
  | { type: "refusal"; id: number; isRefused: boolean };
