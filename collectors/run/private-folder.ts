import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmdirSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, UserError } from "../errors";
import { encodeBytes } from "../kernel/byte-strings";
import { listFolder } from "../protection/list-folder";
import { realPath } from "../protection/second-names";

/** Holds a job's own HOME and TMPDIR for the length of one run. */
export class PrivateFolder {
  readonly path: string;
  readonly home: string;
  readonly temporary: string;

  /** `kept` is the place of one that outlives the run. */
  constructor(realHome: string, kept?: string) {
    const isNew = !kept || !existsSync(kept);
    try {
      // A short name, because the path of a Unix socket in it must fit in 108 bytes.
      if (kept) mkdirSync(kept, { recursive: true, mode: 0o700 });
      this.path = realPath(kept ?? mkdtempSync(join(tmpdir(), "audit-")));
    } catch (error) {
      throw new UserError(`Cannot make the job's private folder in ${kept ?? tmpdir()}: ${messageOf(error)}`);
    }
    this.home = join(this.path, "home");
    this.temporary = join(this.path, "tmp");
    // An earlier job may have left links in a kept one, so nothing is written there again.
    if (!isNew) return;
    mkdirSync(this.home);
    mkdirSync(this.temporary);
    const identity = gitIdentity(realHome);
    if (identity) writeFileSync(join(this.home, ".gitconfig"), identity);
  }

  remove(): void {
    removeTree(this.path);
  }
}

/** Unlike `rmSync`, it also removes what is read-only, as Go's module cache is. */
export function removeTree(folder: string): void {
  chmodSync(encodeBytes(folder), 0o700);
  for (const { path, type } of listFolder(folder)) {
    if (type === "folder") removeTree(path);
    else unlinkSync(encodeBytes(path));
  }
  rmdirSync(encodeBytes(folder));
}

/** The user's name and address alone, without which `git commit` refuses to work. */
function gitIdentity(realHome: string): string | undefined {
  for (const file of [".gitconfig", ".config/git/config"]) {
    try {
      const section = /^\s*\[user\]([^[]*)/im.exec(readFileSync(join(realHome, file), "utf8"))?.[1];
      const lines = section?.match(/^[ \t]*(name|email)[ \t]*=.*$/gim);
      if (lines) return `[user]\n${lines.join("\n")}\n`;
    } catch {
      // No such file: git will say so itself if it matters.
    }
  }
  return undefined;
}
