import { chmodSync, closeSync, constants, fstatSync, openSync, readdirSync, type Stats } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { decodeBytes, encodeBytes, hasRawBytes } from "@/collectors/linux/byte-strings";
import {
  ALLPERMS,
  O_DIRECTORY,
  O_NOCTTY,
  O_NOFOLLOW,
  O_NONBLOCK,
  O_PATH,
  O_RDONLY,
} from "@/collectors/linux/constants";
import { codeOf, messageOf, UserError } from "@/lib/node/system/errors";
import { componentsOf } from "@/lib/text/path-map";

const { S_IRUSR } = constants;

export const pathOfHandle = (handle: number): string => `/proc/self/fd/${handle}`;

/** Why a file call failed, without the path in /proc that Node would name. */
export function causeOf(error: unknown): string {
  const errno = (error as NodeJS.ErrnoException | undefined)?.errno;
  return (errno !== undefined && getSystemErrorMap().get(errno)?.[1]) || messageOf(error);
}

/**
 * A folder that is held by a descriptor. Each name is looked up from there and no link is followed,
 * so nothing that a job plants or swaps meanwhile leads out of it.
 */
export class Folder {
  readonly path: string;
  readonly status: Stats;
  private isWidened = false;

  private constructor(private readonly handle: number) {
    this.path = pathOfHandle(handle);
    this.status = fstatSync(handle);
  }

  /** Takes a real path, and fails if any part of it has since become a link. */
  static open(path: string): Folder {
    let folder = new Folder(openSync("/", O_PATH));
    for (const name of componentsOf(path)) {
      const parent = folder;
      try {
        folder = parent.enter(name);
      } catch (error) {
        const cause = codeOf(error) === "ENOTDIR" ? `${name} is a link or a file` : causeOf(error);
        throw new UserError(`Cannot open the folder ${path}: ${cause}.`);
      } finally {
        parent.close();
      }
    }
    return folder;
  }

  /** For calls that do not follow their last component. */
  at(name: string): string | Buffer {
    const path = `${this.path}/${name}`;
    return hasRawBytes(name) ? encodeBytes(path) : path;
  }

  enter(name: string): Folder {
    return new Folder(openSync(this.at(name), O_PATH | O_DIRECTORY | O_NOFOLLOW));
  }

  names(): string[] {
    const names = readdirSync(this.path);
    const isExact = !names.some((name) => name.includes("\ufffd"));
    return (isExact ? names : readdirSync(this.path, "buffer").map((name) => decodeBytes(name))).sort();
  }

  /** Gives its owner these rights until it is closed. */
  widen(rights: number): void {
    const { mode, uid } = this.status;
    const user = process.geteuid?.();
    if ((mode & rights) === rights || uid !== user || user === 0) return;
    chmodSync(this.path, (mode & ALLPERMS) | rights);
    this.isWidened = true;
  }

  narrow(): void {
    if (this.isWidened) chmodSync(this.path, this.status.mode & ALLPERMS);
    this.isWidened = false;
  }

  /** Lends a handle on the entry itself, whatever it is, with its status. */
  pinned<T>(name: string, use: (path: string, status: Stats) => T): T {
    const handle = openSync(this.at(name), O_PATH | O_NOFOLLOW);
    try {
      return use(pathOfHandle(handle), fstatSync(handle));
    } finally {
      closeSync(handle);
    }
  }

  /** Opens even a file of ours that lacks read permission. Otherwise a job could hide a file with `chmod 0`. */
  openToRead(name: string): number {
    try {
      return openSync(this.at(name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    } catch (error) {
      if (codeOf(error) !== "EACCES") throw error;
      return this.pinned(name, (path, status) => {
        // A second name may lie outside the folder.
        if (!status.isFile() || status.nlink > 1) throw error;
        chmodSync(path, (status.mode & ALLPERMS) | S_IRUSR);
        try {
          return openSync(path, O_RDONLY);
        } finally {
          chmodSync(path, status.mode & ALLPERMS);
        }
      });
    }
  }

  close(): void {
    try {
      this.narrow();
    } finally {
      closeSync(this.handle);
    }
  }
}
