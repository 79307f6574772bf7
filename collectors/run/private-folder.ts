import {
  chmodSync,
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

  constructor(realHome: string) {
    try {
      // A short name, because the path of a Unix socket in it must fit in 108 bytes.
      this.path = realPath(mkdtempSync(join(tmpdir(), "audit-")));
    } catch (error) {
      throw new UserError(`Cannot make the job's private folder in ${tmpdir()}: ${messageOf(error)}`);
    }
    this.home = join(this.path, "home");
    this.temporary = join(this.path, "tmp");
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
function removeTree(folder: string): void {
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
