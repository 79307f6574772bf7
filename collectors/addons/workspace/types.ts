export const SNAPSHOT_REASONS = ["manual", "before-run", "after-run", "before-restore", "imported"] as const;

export interface Snapshot {
  id: string;
  /** What it is a snapshot of. Null for one that was imported for no folder. */
  folder: string | null;
  created_at: string;
  reason: (typeof SNAPSHOT_REASONS)[number];
  label: string | null;
  run_id: string | null;
  /** It belongs to a run that was stopped by policy, so `cleanup` spares it. */
  quarantined: boolean;
  /** The SHA-256 of its listing. */
  tree: string;
  /** Everything but folders. */
  files: number;
  bytes: number;
  /** How many paths it lacks. */
  left_out: number;
}

/** A path that could not be saved, or could not be restored. */
export interface PathProblem {
  path: string;
  message: string;
}

export interface Restored {
  /** The folder as it was just before. Restoring this undoes the restore. */
  undo: Snapshot;
  /** Empty when the folder is now as the snapshot has it. */
  problems: PathProblem[];
}

export interface CleanupOptions {
  /** Default: 30 days. */
  olderThanMs?: number;
  /** Also remove the snapshots of runs that were stopped by policy. */
  quarantined?: boolean;
  dryRun?: boolean;
}

export interface Cleaned {
  removed: Snapshot[];
  /** Old enough, but of a run that is quarantined or still going. */
  spared: Snapshot[];
  freed_bytes: number;
}

export interface WorkOptions {
  /** Called often during long work. */
  onProgress?(progress: { step: string; files: number; bytes: number }): void;
  signal?: AbortSignal;
}
