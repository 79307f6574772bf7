import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { findProgram } from "@/collectors/linux/find-program";
import { messageOf } from "@/lib/node/system/errors";
import { CGROUP_ROOT, limitsIn } from "./cgroup";
import type { Limits } from "./flags";

/** Never the user's PATH, where an earlier job may have left a program. */
const SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin";
const PATIENCE_MS = 25_000;
const FIRST_VERSION_TO_EXPAND = 254;

/** Prints its own cgroup and that cgroup's limits. It uses builtins alone, since it may not be able to fork. */
const READ_BACK = `
while read -r line; do case $line in 0::*) cgroup=\${line#0::};; esac; done </proc/self/cgroup
echo "cgroup $cgroup"
for file in memory.max memory.swap.max cpu.max pids.max; do
  read -r value <"${CGROUP_ROOT}$cgroup/$file" && echo "$file $value"
done 2>/dev/null
exit 0`;

/** What a scope was really given. */
export interface Trial {
  limits: Limits;
  forbidsSwap: boolean;
  /** The cgroup of the manager's usual slice. */
  parent: string;
}

/** One run's scope, in a slice of its own that keeps the counters once the scope has gone. */
export interface Scope {
  wrapper: string[];
  cgroup: string;
  sliceCgroup: string;
  remove(): void;
}

/** Says why there is no manager to ask, or none that answers. */
export class NoManager extends Error {}

/** The system's service manager for root, and the user's own for anyone else. */
export class Manager {
  readonly kind = process.geteuid?.() === 0 ? "system" : "user";
  /** What systemd's commands need to find it. */
  readonly environment: Record<string, string> = {};
  private readonly usualSlice = this.kind === "system" ? "system" : "app";
  private readonly version: number;
  /** Whether a scope can have all its processes killed at once when memory runs out. */
  private hasOomPolicy = true;

  constructor() {
    if (!existsSync("/run/systemd/system")) throw new NoManager("systemd is not running here");
    if (this.kind === "user") {
      const folder = process.env.XDG_RUNTIME_DIR || `/run/user/${process.geteuid?.()}`;
      if (!existsSync(`${folder}/systemd`)) throw new NoManager("this user has no systemd manager running");
      this.environment.XDG_RUNTIME_DIR = folder;
    }
    this.version = Number(/\d+/.exec(this.call([programPath("systemd-run"), "--version"]))?.[0]);
  }

  /** Starts a scope that only reads its limits back, because a manager ignores controllers that it lacks. */
  tryLimits(limits: Limits): Trial {
    const lines = this.readBack(limits).split("\n");
    const read = (name: string): string =>
      lines.find((line) => line.startsWith(`${name} `))?.slice(name.length + 1) ?? "";
    return {
      limits: limitsIn(read),
      forbidsSwap: read("memory.swap.max") === "0",
      parent: dirname(read("cgroup")),
    };
  }

  /** Nothing exists until the wrapper is run. */
  planScope(limits: Limits, runId: string, { parent }: Trial): Scope {
    const unit = `sandbox-audit-${runId}.scope`;
    // A dash in a slice's name makes it the child of another.
    const slice = `${this.usualSlice}-sandbox_audit_${runId.replaceAll("-", "")}.slice`;
    return {
      wrapper: this.scopeCommand(limits, [`--unit=${unit}`, `--slice=${slice}`]),
      cgroup: `${parent}/${slice}/${unit}`,
      sliceCgroup: `${parent}/${slice}`,
      remove: () => this.call([programPath("systemctl"), `--${this.kind}`, "--no-block", "stop", slice]),
    };
  }

  private readBack(limits: Limits): string {
    const scope = this.scopeCommand(limits, [`--slice=${this.usualSlice}.slice`]);
    try {
      return this.call([...scope, "/bin/sh", "-c", READ_BACK]);
    } catch (error) {
      // Only some releases of version 252 have it, so the number does not tell.
      if (!this.hasOomPolicy || !messageOf(error).includes("OOMPolicy")) throw error;
      this.hasOomPolicy = false;
      return this.readBack(limits);
    }
  }

  private scopeCommand({ memoryBytes, cpuPercent, maxTasks }: Limits, placement: string[]): string[] {
    const properties: string[] = [];
    if (memoryBytes) properties.push(`MemoryMax=${memoryBytes}`, "MemorySwapMax=0");
    if (cpuPercent) properties.push(`CPUQuota=${cpuPercent}%`);
    if (maxTasks) properties.push(`TasksMax=${maxTasks}`);
    if (memoryBytes && this.hasOomPolicy) properties.push("OOMPolicy=kill");
    return [
      programPath("systemd-run"),
      `--${this.kind}`,
      ...["--scope", "--quiet", "--collect", "--no-ask-password", "--description=Sandbox Audit job"],
      // Earlier versions never expand a scope's command.
      ...(this.version >= FIRST_VERSION_TO_EXPAND ? ["--expand-environment=no"] : []),
      ...placement,
      ...properties.map((property) => `--property=${property}`),
      "--",
    ];
  }

  private call([program = "", ...args]: string[]): string {
    const { status, signal, stdout, stderr, error } = spawnSync(program, args, {
      env: this.environment as NodeJS.ProcessEnv,
      stdio: ["ignore", "pipe", "pipe"],
      encoding: "utf8",
      timeout: PATIENCE_MS,
    });
    if (status === 0) return stdout;
    const cause = error?.message ?? (stderr.trim().split("\n")[0] || `it ended with ${signal ?? status}`);
    throw new NoManager(`${program} failed (${cause})`);
  }
}

function programPath(name: string): string {
  const path = findProgram(name, SYSTEM_PATH);
  if (!path) throw new NoManager(`${name} is not installed`);
  return path;
}
