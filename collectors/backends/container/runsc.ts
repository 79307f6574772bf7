import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { findTrustedProgram } from "@/collectors/linux/trusted-program";
import { asAssignments } from "@/collectors/sandbox/view/environment";
import { UserError } from "@/lib/node/system/errors";
import type { ContainerCommand } from "./container";
import type { BoundMount } from "./mounts";
import { hostRuntime, INSIDE_ENVIRONMENT } from "./runtime";
import { runTool } from "./tool";

const OWN_MOUNTS = [
  { destination: "/proc", type: "proc", source: "proc" },
  { destination: "/dev", type: "tmpfs", source: "tmpfs" },
  { destination: "/sys", type: "sysfs", source: "sysfs" },
];

export function findRunsc(writable: readonly string[]): string {
  const runsc = findTrustedProgram("runsc", writable);
  if (runsc) return runsc;
  throw new UserError("--isolation gvisor needs runsc, which is not installed. See `sandbox-audit doctor`.");
}

/** gVisor directly over the host's files. Its bundle and its state go in `folder`. */
export function runscCommand(
  runsc: string,
  mounts: BoundMount[],
  folder: string,
  command?: string[],
): ContainerCommand {
  const { node, script } = hostRuntime();
  const none = { bounding: [], effective: [], inheritable: [], permitted: [] };
  const specification = {
    ociVersion: "1.0.0",
    hostname: hostname(),
    root: { path: "/", readonly: true },
    process: {
      args: command ?? [...node, script],
      env: asAssignments(INSIDE_ENVIRONMENT),
      cwd: "/",
      user: { uid: 0, gid: 0 },
      capabilities: none,
      noNewPrivileges: true,
    },
    mounts: [
      ...OWN_MOUNTS,
      ...mounts.map(({ source, target, writable }) => {
        return { source, destination: target, type: "bind", options: ["rbind", writable ? "rw" : "ro"] };
      }),
    ],
    linux: { namespaces: ["pid", "network", "ipc", "uts", "mount"].map((type) => ({ type })) },
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify(specification));
  // runsc makes a socket of this name, which every run on the machine can see.
  const name = randomUUID();
  const rootless = process.getuid?.() === 0 ? [] : ["--rootless"];
  const base = [runsc, "--root", join(folder, "state"), "--network=none", "--ignore-cgroups", ...rootless];
  return {
    argv: [...base, "run", "--bundle", folder, name],
    environment: {},
    node,
    destroy: () => runTool([...base, "delete", "--force", name]),
  };
}
