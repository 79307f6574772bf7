import type { RunningJob } from "@/collectors/backends/job-registration";
import type { FileChange } from "@/lib/events/types";
import { UserError } from "@/lib/node/system/errors";
import { exportSnapshot, importSnapshot } from "./archive";
import { realFolder } from "./bounds";
import { cleanUp } from "./cleanup";
import { diffSnapshots, latestSnapshot } from "./diff";
import { setPaused } from "./jobs";
import { Pace } from "./pace";
import { createWorkspace, restoreSnapshot } from "./restore";
import { takeSnapshot } from "./snapshot";
import { Store } from "./store";
import type { Cleaned, CleanupOptions, PathProblem, Restored, Snapshot, WorkOptions } from "./types";

/** A job's folder and its snapshots, which it shares with `sandbox-audit workspace` and `run --snapshot`. */
export class Workspace {
  /** Its real path. */
  readonly folder: string;

  constructor(folder: string) {
    this.folder = realFolder(folder);
  }

  /** Removes the old snapshots of every folder. */
  static async cleanup(options: CleanupOptions & WorkOptions = {}): Promise<Cleaned> {
    return cleanUp(Store.open(), options, new Pace(options));
  }

  /** Makes the folder if need be, and takes a snapshot. `from` is a snapshot to fill a new or empty folder with. */
  async create(
    options: { from?: string; label?: string } & WorkOptions = {},
  ): Promise<{ snapshot: Snapshot; problems: PathProblem[] }> {
    const store = Store.open();
    const from = options.from === undefined ? undefined : store.find(options.from);
    return createWorkspace(store, { folder: this.folder, from, label: options.label }, new Pace(options));
  }

  async snapshot(options: { label?: string } & WorkOptions = {}): Promise<Snapshot> {
    const request = { folder: this.folder, reason: "manual", label: options.label } as const;
    return (await takeSnapshot(Store.open(), request, new Pace(options))).snapshot;
  }

  /** Oldest first. */
  async list(): Promise<Snapshot[]> {
    return Store.open()
      .snapshots()
      .filter(({ folder }) => folder === this.folder);
  }

  /** By default from the latest snapshot to the folder as it is. `patch` adds diffs of small texts, not redacted. */
  async diff(
    options: { from?: string; to?: string; patch?: boolean } & WorkOptions = {},
  ): Promise<FileChange[]> {
    const store = Store.open();
    const from =
      options.from === undefined ? latestSnapshot(store, this.folder) : this.own(store, options.from);
    const to = options.to === undefined ? undefined : store.find(options.to);
    return diffSnapshots(store, { from, to, patch: options.patch }, new Pace(options));
  }

  async restore(id: string, options: WorkOptions = {}): Promise<Restored> {
    const store = Store.open();
    return restoreSnapshot(store, this.own(store, id), new Pace(options));
  }

  async export(id: string, file: string, options: WorkOptions = {}): Promise<void> {
    const store = Store.open();
    return exportSnapshot(store, this.own(store, id), file, new Pace(options));
  }

  /** Makes an export a snapshot of this folder. The folder itself is not changed. */
  async import(file: string, options: WorkOptions = {}): Promise<Snapshot> {
    return importSnapshot(Store.open(), file, this.folder, new Pace(options));
  }

  /** Resolves once every job with this scratch folder is frozen. */
  pause(): Promise<RunningJob[]> {
    return setPaused(({ folder }) => folder === this.folder, true, `in ${this.folder}`);
  }

  resume(): Promise<RunningJob[]> {
    return setPaused(({ folder }) => folder === this.folder, false, `in ${this.folder}`);
  }

  private own(store: Store, id: string): Snapshot {
    const snapshot = store.find(id);
    if (snapshot.folder === this.folder) return snapshot;
    throw new UserError(`Snapshot ${id} is of ${snapshot.folder ?? "no folder"}, not of ${this.folder}.`);
  }
}
