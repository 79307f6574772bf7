import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { linkStatus } from "@/collectors/linux/origin";
import { codeOf, succeeds } from "@/lib/node/system/errors";

const FOLDER_ONLY = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;
/** Errors that mean a job has replaced the entry or made it read-only. The collector then leaves it alone. */
const TAKEN = new Set(["EACCES", "EEXIST", "ELOOP", "ENOTDIR", "ERR_FS_EISDIR"]);

/**
 * Writes in a folder that jobs write in too. It goes down by descriptors and follows no link, so a job
 * cannot turn the collector's write towards the user's files, even while it runs.
 */
export class GuardedFolder {
  constructor(private readonly root: string) {}

  write(name: string, text: string | Buffer): void {
    this.at(name, (entry) => {
      rmSync(entry, { force: true });
      writeFileSync(entry, text, { flag: "wx" });
    });
  }

  /** Whatever holds files under that name is moved aside, and this gives its new name. */
  link(name: string, target: string): string | undefined {
    const suffix = `.${Date.now()}`;
    let aside: string | undefined;
    this.at(name, (entry) => {
      const status = linkStatus(entry);
      if (status?.isSymbolicLink() && readlinkSync(entry) === target) return;
      if (status) {
        renameSync(entry, entry + suffix);
        if (status.isSymbolicLink()) rmSync(entry + suffix);
        else if (!succeeds(() => rmdirSync(entry + suffix))) aside = name + suffix;
      }
      symlinkSync(target, entry);
    });
    return aside;
  }

  unlink(name: string, target: string): void {
    this.at(
      name,
      (entry) => linkStatus(entry)?.isSymbolicLink() && readlinkSync(entry) === target && rmSync(entry),
    );
  }

  private at(name: string, act: (entry: string) => unknown): void {
    const folders = name.split("/");
    const last = folders.pop();
    const opened = [openSync(this.root, FOLDER_ONLY)];
    const inside = (entry: string | undefined): string => `/proc/self/fd/${opened.at(-1)}/${entry}`;
    try {
      for (const folder of folders) {
        if (!linkStatus(inside(folder))) mkdirSync(inside(folder), { recursive: true });
        opened.push(openSync(inside(folder), FOLDER_ONLY));
      }
      act(inside(last));
    } catch (error) {
      if (!TAKEN.has(codeOf(error) ?? "")) throw error;
    } finally {
      opened.forEach((descriptor) => closeSync(descriptor));
    }
  }
}
