import type { WriteOp } from "@/lib/policy/attempt";

/** Matches whole words of a name, so that `netlink` is no link and `thread` no read. */
const word = (pattern: string): RegExp => new RegExp(`(?<![a-z])(?:${pattern})(?![a-z])`);

/** System calls, kernel hooks and macOS operations that change a file, by a word in their names. */
const WRITE_OPS: [RegExp, WriteOp][] = [
  [word("mkdir(at)?"), "mkdir"],
  [word("unlink(at)?|rmdir"), "remove"],
  [word("rename(at)?"), "rename"],
  [word("symlink(at)?"), "symlink"],
  // The word is also a noun, as in `follow_link`. It is the verb only straight after the name of a layer.
  [word("(^|(sys|enter|exit|vfs|do|inode|path|file|write)[_-])link|linkat"), "link"],
  [word("f?truncate"), "truncate"],
  [word("[fl]?ch(mod|own)(at)?|f?utime(s|sat|nsat)?|setattr|[fl]?(set|remove)xattr(at)?"), "metadata"],
  [word("create?|mknod(at)?"), "create"],
  [word("p?writev?"), "write"],
];
const READS = word("p?readv?|read(link(at)?|dir)|(follow|get)_link|getdents");

export function writeOpOf(call: string): WriteOp | undefined {
  return WRITE_OPS.find(([name]) => name.test(call))?.[1];
}

export const isRead = (call: string): boolean => READS.test(call);
