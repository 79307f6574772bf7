import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { codeOf, UserError } from "@/lib/node/system/errors";

export const CONTENDERS = ["bare", "collector", "srt", "strace"] as const;
export type Contender = (typeof CONTENDERS)[number];

export const inCheckout = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** What the collector traps. strace's own `%file` and `%network` would add calls such as stat and recv. */
const TRACED_CALLS = [
  "open creat openat openat2 truncate mkdir mkdirat mknod mknodat rmdir unlink unlinkat",
  "rename renameat renameat2 link linkat symlink symlinkat",
  "chmod fchmod fchmodat chown fchown lchown fchownat utimensat setxattr fsetxattr removexattr",
  "execve execveat clone fork vfork kill tgkill socket connect bind listen sendto sendmsg sendmmsg",
]
  .flatMap((names) => names.split(" "))
  .map((name) => `?${name}`);

/** A temporary folder to work in, and the ways of running a job there. */
export class Rig {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-audit-bench-")));
  readonly scratch = join(this.folder, "scratch");
  private readonly srtSettings = join(this.folder, "srt.json");
  private readonly env: NodeJS.ProcessEnv = { ...process.env, SANDBOX_AUDIT_HOME: join(this.folder, "home") };
  private interpreter: string | undefined;

  constructor(private readonly collectorFlags: string[]) {
    mkdirSync(this.scratch);
    // Both slow every start of Node, and neither belongs to a contender.
    delete this.env.NODE_EXTRA_CA_CERTS;
    delete this.env.NODE_OPTIONS;
    const settings = {
      network: { allowedDomains: [], deniedDomains: [] },
      filesystem: { denyRead: ["~/.ssh", "~/.aws"], allowWrite: [this.scratch], denyWrite: [] },
    };
    writeFileSync(this.srtSettings, JSON.stringify(settings));
  }

  /** The interpreter itself runs the job, since `python3` may be a version manager's shell script. */
  python(script: string, ...args: (string | number)[]): string[] {
    try {
      this.interpreter ??= execFileSync("python3", ["-c", "import sys; print(sys.executable)"])
        .toString()
        .trim();
    } catch {
      throw new UserError("This case needs python3 on the PATH.");
    }
    return [this.interpreter, "-I", "-B", inCheckout(`bench/jobs/${script}`), ...args.map(String)];
  }

  command(contender: Contender, job: string[], flags: string[] = []): string[] {
    const node = process.execPath;
    const trace = ["-e", `trace=${TRACED_CALLS.join(",")}`, "-o", join(this.folder, "strace.log")];
    const launchers = {
      bare: [],
      collector: [
        node,
        inCheckout("dist/cli.js"),
        "run",
        "--offline",
        ...this.collectorFlags,
        ...flags,
        "--",
      ],
      srt: [node, inCheckout("node_modules/.bin/srt"), "--settings", this.srtSettings, "--"],
      strace: ["strace", "-f", "--seccomp-bpf", ...trace, "--"],
    };
    return [...launchers[contender], ...job];
  }

  /** Wall time in milliseconds. A command that fails stops the benchmark, since failing can be fast. */
  async time([program = "", ...args]: string[], onStart?: (pid: number) => void): Promise<number> {
    const startedAt = performance.now();
    const child = spawn(program, args, {
      cwd: this.scratch,
      env: this.env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    let stderr = "";
    child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-4000)));
    if (child.pid) onStart?.(child.pid);
    const [status, signal] = await once(child, "close").catch((error: unknown) => {
      throw codeOf(error) === "ENOENT" ? new UserError(`The benchmark needs ${program} on the PATH.`) : error;
    });
    if (status === 0) return performance.now() - startedAt;
    throw new UserError(`\`${[program, ...args].join(" ")}\` ended with ${status ?? signal}:\n${stderr}`);
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export type Figures = Record<Contender, number[]>;

/** Measures each contender once a round, starting with a different one each time, so that drift favours none. */
export async function interleave(
  rounds: number,
  measure: (contender: Contender) => Promise<number>,
): Promise<Figures> {
  const figures: Figures = { bare: [], collector: [], srt: [], strace: [] };
  for (let round = 0; round < rounds; round++) {
    const first = round % CONTENDERS.length;
    for (const contender of [...CONTENDERS.slice(first), ...CONTENDERS.slice(0, first)]) {
      figures[contender].push(await measure(contender));
    }
  }
  return figures;
}
