import { spawnSync } from "node:child_process";
import { UserError } from "@/lib/node/system/errors";
import { findProgram } from "@/collectors/linux/find-program";

const PACKAGES = {
  "qemu-system-x86_64": "qemu-system-x86",
  "mkfs.ext4": "e2fsprogs",
  debootstrap: "debootstrap",
  "apt-get": "apt",
  unshare: "util-linux",
  sh: "dash",
  tar: "tar",
  npm: "npm",
  cpio: "cpio",
  xz: "xz-utils",
  "qemu-system-aarch64": "qemu-system-arm",
};
export type Tool = keyof typeof PACKAGES;

export const TOOL_PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

export function requireTools(...tools: Tool[]): void {
  const missing = tools.filter((tool) => !findProgram(tool, TOOL_PATH));
  if (missing.length === 0) return;
  const packages = missing.map((tool) => PACKAGES[tool]).join(" ");
  throw new UserError(`Not installed: ${missing.join(", ")}. On Debian: apt-get install ${packages}`);
}

/** Gives what it printed, which is shown only if it fails. */
export function runTool(tool: Tool, ...args: string[]): string {
  const env = { ...process.env, PATH: TOOL_PATH };
  const { status, stdout, stderr, error } = spawnSync(tool, args, { env, encoding: "utf8" });
  if (status === 0) return stdout;
  const lastLines = `${stdout}${stderr}`.split("\n").slice(-20).join("\n");
  throw new UserError(`${tool} ${args.join(" ")} failed:\n${error?.message ?? lastLines}`);
}

/** A sparse disk that holds a copy of the folder. */
export function makeDisk(folder: string, disk: string): void {
  runTool("mkfs.ext4", "-q", "-F", "-O", "^has_journal", "-d", folder, disk, "16G");
}
