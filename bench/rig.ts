import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { codeOf, UserError } from "@/lib/node/system/errors";

export const CONTENDERS = ["bare", "collector", "srt", "strace"] as const;
export type Contender = (typeof CONTENDERS)[number];
/** `attached` is the collector with a console. */
export const COLUMNS = [...CONTENDERS, "attached"] as const;
export type Column = (typeof COLUMNS)[number];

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
  readonly cli = [process.execPath, inCheckout("dist/cli.js")];
  private foundInterpreter: string | undefined;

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

  /** Python itself, since `python3` may be a version manager's shell script. */
  get interpreter(): string {
    try {
      return (this.foundInterpreter ??= execFileSync("python3", ["-c", "import sys; print(sys.executable)"])
        .toString()
        .trim());
    } catch {
      throw new UserError("This case needs python3 on the PATH.");
    }
  }

  python(script: string, ...args: (string | number)[]): string[] {
    return [this.interpreter, "-I", "-B", inCheckout(`bench/jobs/${script}`), ...args.map(String)];
  }

  command(contender: Column, job: string[], flags: string[] = []): string[] {
    const node = process.execPath;
    const trace = ["-e", `trace=${TRACED_CALLS.join(",")}`, "-o", join(this.folder, "strace.log")];
    const run = [...this.cli, "run", ...this.collectorFlags, ...flags];
    const launchers = {
      bare: [],
      collector: [...run, "--offline", "--"],
      attached: [...run, "--"],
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
export async function interleaveSome<Name extends Column, Figure>(
  names: readonly Name[],
  rounds: number,
  measure: (contender: Name) => Promise<Figure>,
): Promise<Record<Name, Figure[]>> {
  const figures = Object.fromEntries(names.map((name) => [name, [] as Figure[]])) as Record<Name, Figure[]>;
  for (let round = 0; round < rounds; round++) {
    const first = round % names.length;
    for (const name of [...names.slice(first), ...names.slice(0, first)])
      figures[name].push(await measure(name));
  }
  return figures;
}

export function interleave(
  rounds: number,
  measure: (contender: Contender) => Promise<number>,
): Promise<Figures> {
  return interleaveSome(CONTENDERS, rounds, measure);
}
