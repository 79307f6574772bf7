import { randomBytes } from "node:crypto";
import { chmodSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { cString } from "@/collectors/linux/byte-strings";
import {
  AT_FDCWD,
  ERRNO,
  F_RDLCK,
  F_SETLEASE,
  O_CLOEXEC,
  O_CREAT,
  O_EXCL,
  O_NOFOLLOW,
  O_NONBLOCK,
  O_TRUNC,
  O_WRONLY,
} from "@/collectors/linux/constants";
import { close, ownDescriptorPath, statusOfPath } from "@/collectors/linux/files";
import { syscall } from "@/collectors/linux/libc";
import { PRIVATE_FOLDER_PREFIX } from "@/lib/policy/context";
import type { Call } from "../call";
import type { Broker } from "../paths/broker";
import { exists, type Reached } from "../paths/resolver";
import { readContent, type Content } from "./contents";

const NEW_FILE = O_WRONLY | O_CREAT | O_EXCL;

export const reach = (path: string): Reached => ({ path, handle: path, status: statusOfPath(path, false) });

/** A name beside `path` that no job may open, and that no tool obeys. */
const draftFor = (path: string): string =>
  `${dirname(path)}/${PRIVATE_FOLDER_PREFIX}${randomBytes(8).toString("hex")}`;

/** Gives zero, or minus the errno. `path` must not exist yet. */
function writeNew({ thread }: Call, broker: Broker, path: string, { bytes, mode }: Content): number {
  const made = broker.open(thread, reach(path), NEW_FILE, 0o600);
  if (made < 0) return made;
  try {
    writeFileSync(made, bytes);
    chmodSync(ownDescriptorPath(made), mode & 0o777);
    return 0;
  } finally {
    close(made);
  }
}

/**
 * Puts content at a path as a new file. A descriptor or a second name that the job holds for the old file is
 * then of no use to it, so the content stays as it was judged.
 */
export function putFreshCopy(call: Call, broker: Broker, path: string, content: Content): boolean {
  const draft = draftFor(path);
  const isPut =
    writeNew(call, broker, draft, content) === 0 && broker.rename(reach(draft), reach(path), 0) === 0;
  if (!isPut) broker.remove(reach(draft), 0);
  return isPut;
}

/** The kernel grants a read lease only on a file that nobody has open for writing. Undefined where it has no leases. */
function isStillOpen(path: string): boolean | undefined {
  const file = syscall("openat", AT_FDCWD, cString(path), O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return false;
  const leased = syscall("fcntl", file, F_SETLEASE, F_RDLCK);
  close(file);
  return leased === 0 ? false : leased === -ERRNO.EAGAIN ? true : undefined;
}

interface StagedWrite {
  call: Call;
  path: string;
  /** Whether the content may take its place. */
  decide(content: Content | undefined): boolean;
}

/**
 * What a program will write is unknown when it opens a file. So it writes to a draft beside the protected
 * path, which is judged once it has been closed, and only then takes that path's place.
 */
export class StagedWrites {
  private readonly drafts = new Map<string, StagedWrite>();

  constructor(private readonly broker: Broker) {}

  has(path: string): boolean {
    return this.drafts.size > 0 && this.drafts.has(path);
  }

  /** Gives the draft for the job to open instead. */
  begin(call: Call, target: Reached, flags: number, decide: StagedWrite["decide"]): Reached | undefined {
    const draft = draftFor(target.path);
    if (exists(target)) {
      const present = readContent(target.path);
      const start = present && flags & O_TRUNC ? { ...present, bytes: Buffer.alloc(0) } : present;
      if (!start || writeNew(call, this.broker, draft, start) < 0) return undefined;
    }
    call.onReturn((result) => {
      if (result >= 0) this.drafts.set(draft, { call, path: target.path, decide });
      else this.broker.remove(reach(draft), 0);
    });
    return reach(draft);
  }

  /** Called before each of the job's calls is judged, so a program finds its file in place as soon as it looks. */
  settle(): void {
    if (this.drafts.size === 0) return;
    for (const [draft, { call, path, decide }] of this.drafts) {
      const isOpen = isStillOpen(draft);
      if (isOpen ?? call.gate.table.processes.has(call.process.pid)) continue;
      this.drafts.delete(draft);
      const content = readContent(draft);
      // The draft itself is kept where it can be, since git has already noted its inode in the index.
      if (decide(content) && content) {
        if (isOpen === false) this.broker.rename(reach(draft), reach(path), 0);
        else putFreshCopy(call, this.broker, path, content);
      }
      this.broker.remove(reach(draft), 0);
    }
  }
}
