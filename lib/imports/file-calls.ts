import type { WriteOp } from "@/lib/policy/attempt";

/** System calls, kernel hooks and macOS operations that change a file, by a word in their names. */
const WRITE_OPS: [RegExp, WriteOp][] = [
  [/mkdir/, "mkdir"],
  [/unlink|rmdir/, "remove"],
  [/rename/, "rename"],
  [/symlink/, "symlink"],
  [/(?<!read)link/, "link"],
  [/truncate/, "truncate"],
  [/chmod|chown|utime|setattr|(set|remove)xattr/, "metadata"],
  [/creat|mknod/, "create"],
  [/write/, "write"],
];

export function writeOpOf(call: string): WriteOp | undefined {
  return WRITE_OPS.find(([name]) => name.test(call))?.[1];
}
