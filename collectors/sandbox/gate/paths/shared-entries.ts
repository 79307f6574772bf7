import { linkStatus } from "@/collectors/linux/origin";

const SHARED_ENTRY = /^\/dev\/(shm\/[^/]+|pts\/\d+)/;

/** Terminals reuse their inode numbers, and are told apart by when they were made. */
function identityOf(entry: string): string | undefined {
  const status = linkStatus(entry);
  return status && `${status.ino} ${status.isCharacterDevice() ? status.ctimeMs : ""}`;
}

/** All programs make entries in `/dev/shm` and `/dev/pts`, so Landlock can only grant those whole. */
export class SharedEntries {
  private readonly own = new Map<string, string | undefined>();

  constructor(private readonly stdio: readonly string[]) {}

  isEntry(path: string): boolean {
    return path.startsWith("/dev/") && SHARED_ENTRY.exec(path)?.[0] === path;
  }

  /** For an entry that a call of the job has just made. */
  claim(entry: string): void {
    this.own.set(entry, identityOf(entry));
  }

  isOthers(path: string): boolean {
    const entry = path.startsWith("/dev/") ? SHARED_ENTRY.exec(path)?.[0] : undefined;
    if (entry === undefined || this.stdio.includes(entry)) return false;
    const identity = identityOf(entry);
    return identity !== undefined && identity !== this.own.get(entry);
  }
}
