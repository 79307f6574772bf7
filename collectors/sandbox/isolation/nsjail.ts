/**
 * nsjail makes the same namespaces and mounts as bubblewrap, and nothing else: its own limits, filter and
 * supervision are off, because the gate has those.
 *
 *   nsjail ── sh, as process 1 ── the launcher, which becomes the job
 */
import { accessSync, constants, mkdirSync, writeFileSync } from "node:fs";
import { getPriority } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { linkStatus } from "@/collectors/linux/origin";
import { readProcLink } from "@/collectors/linux/proc/read";
import { findTrustedProgram } from "@/collectors/linux/trusted-program";
import { orUndefined } from "@/lib/node/system/errors";
import { componentsOf, PathMap } from "@/lib/text/path-map";
import { LAUNCHER_DESCRIPTOR } from "../launcher/plan";
import type { Level } from "./level";
import { inNamespaces, type Mount } from "./namespaces";

/** A `MountPt` of nsjail's config.proto. */
type MountPoint = Record<string, string | boolean>;

/**
 * nsjail would make the job process 1, which ignores most signals and must reap orphans. So a shell takes that place.
 * Its own errors go nowhere, since it would print the name of a signal that ends the job.
 */
const INIT = ["/bin/sh", "-c", 'exec 9>&2 2>/dev/null; (exec "$@" 2>&9 9>&-); exit', "sh"];

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);
const DEVICE_LINKS = {
  ...{ ptmx: "pts/ptmx", fd: "/proc/self/fd" },
  ...{ stdin: "/proc/self/fd/0", stdout: "/proc/self/fd/1", stderr: "/proc/self/fd/2" },
};

const bind = (src: string, dst: string, more: MountPoint = {}): MountPoint => ({
  ...{ src, dst, is_bind: true, nosuid: true, nodev: true },
  ...more,
});
const device = (src: string, dst = src): MountPoint => bind(src, dst, { rw: true, nodev: false });
const empty = (dst: string, rw = false): MountPoint => ({
  dst,
  fstype: "tmpfs",
  options: "mode=0755",
  nosuid: true,
  nodev: true,
  rw,
});
const link = (dst: string, src: string): MountPoint => ({ src, dst, is_symlink: true });

function privateFolders(): MountPoint[] {
  const terminal = isatty(1) ? readProcLink("self/fd/1") : undefined;
  return [
    empty("/dev", true),
    ...DEVICES.map((path) => device(path)),
    ...(terminal ? [device(terminal, "/dev/console")] : []),
    { dst: "/dev/pts", fstype: "devpts", options: "newinstance,ptmxmode=0666,mode=620", rw: true },
    empty("/dev/shm", true),
    ...Object.entries(DEVICE_LINKS).map(([name, target]) => link(`/dev/${name}`, target)),
    { dst: "/proc", fstype: "proc", nosuid: true, nodev: true, noexec: true, rw: true },
    // Root owns these even with no capability, and they reach the whole machine.
    ...["/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"]
      .filter(linkStatus)
      .map((path) => bind(path, path)),
  ];
}

function pointsFor(mount: Mount): MountPoint[] {
  switch (mount.type) {
    case "private":
      return privateFolders();
    // nsjail makes a folder only to mount something on it.
    case "empty":
    case "folder":
      return [empty(mount.path)];
    case "link":
      return [link(mount.path, mount.target)];
    case "device":
      return [device(mount.path)];
    default:
      if (mount.type === "if-present" && !linkStatus(mount.source)) return [];
      return [bind(mount.source, mount.path, { rw: mount.type === "writable" })];
  }
}

/** nsjail makes mounts read-only by their paths when all are made, and fails at one that a later one has covered. */
function withoutCovered(points: MountPoint[]): MountPoint[] {
  const later = new PathMap<true>();
  return points
    .toReversed()
    .filter(({ dst }) => {
      const components = componentsOf(String(dst));
      if (later.nearest(components)) return false;
      later.set(components, true);
      return true;
    })
    .reverse();
}

/** In the text format of Protocol Buffers, where any byte can be written in octal. */
function field([name, value]: [string, string | boolean | number]): string {
  if (typeof value !== "string") return `${name}: ${value}`;
  const octal = (byte: number): string => `\\${byte.toString(8).padStart(3, "0")}`;
  return `${name}: "${value.replace(/[^\w/.,= -]+/g, (text) => Array.from(Buffer.from(text), octal).join(""))}"`;
}

function flagsFor(folder: string): string[] {
  const isRoot = process.getuid?.() === 0;
  return [
    ...["--mode", "o", "--time_limit", "0", "--disable_rlimits", "--skip_setsid", "--keep_env"],
    ...["--nice_level", String(getPriority()), "--cwd", folder],
    ...["net", "uts", "cgroup"].map((name) => `--disable_clone_new${name}`),
    // In a user namespace root could not read other users' files. The launcher drops its capabilities itself.
    ...(isRoot ? ["--disable_clone_newuser", "--keep_caps"] : []),
  ];
}

function nsjailCommand(program: string, mounts: Mount[], configFolder: string): string[] {
  const points = withoutCovered([bind("/", "/"), ...mounts.flatMap(pointsFor)]);
  const config = join(configFolder, "nsjail.cfg");
  const lines = points.map((point) => `mount { ${Object.entries(point).map(field).join(" ")} }\n`);
  mkdirSync(configFolder, { recursive: true, mode: 0o700 });
  writeFileSync(config, `log_level: ERROR\n${lines.join("")}`, { mode: 0o600 });
  const passed = [LAUNCHER_DESCRIPTOR.plan, LAUNCHER_DESCRIPTOR.ruleset].flatMap((fd) => [
    "--pass_fd",
    String(fd),
  ]);
  return [program, "--config", config, ...flagsFor(process.cwd()), ...passed, "--", ...INIT];
}

/** nsjail opens a file before it mounts another over it, which fails for a socket and blocks for a pipe. */
function canMask(path: string): boolean {
  const status = linkStatus(path);
  if (!status?.isFile()) return status?.isDirectory() ?? false;
  return orUndefined(() => accessSync(path, constants.R_OK) ?? true) ?? false;
}

export const NSJAIL: Level = {
  async probe(machine, writable) {
    // nsjail leaves the mounts below a read-only one writable, and only Landlock then holds the job.
    if (machine.noLandlock) return `it needs Landlock, and ${machine.noLandlock}`;
    const program = findTrustedProgram("nsjail", writable);
    if (!program)
      return "nsjail is not installed. Build it from github.com/google/nsjail, and put it on PATH";
    const { tryCommand } = await import("@/collectors/linux/try-command");
    const complaint = tryCommand([
      program,
      ...flagsFor("/"),
      "--quiet",
      "--chroot",
      "/",
      "--",
      "/bin/sh",
      "-c",
      ":",
    ])();
    if (complaint !== undefined)
      return /^\[[EF]\].*?\(\):\d+ (.*)/m.exec(complaint)?.[1] ?? `${program} failed`;
    return (request) =>
      inNamespaces(request, {
        wrap: (mounts) => nsjailCommand(program, mounts, request.root),
        isRecursive: false,
        canMask,
      });
  },
};
