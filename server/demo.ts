import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { AppError } from "@/lib/console/base/errors";
import { log } from "@/lib/console/base/log";
import { SYSTEM_ACTOR } from "@/lib/console/base/roles";
import { database, runtime } from "@/lib/console/base/runtime";
import { getAnalysis } from "@/lib/console/runs/analyses/get";
import { EXIT } from "@/lib/node/system/exit-status";
import { localToken } from "./collector-config";
import { INSTALLED } from "./installation";
import { serveUntilStopped } from "./serve";
import { type ConsoleOptions, type RunningConsole, startConsole } from "./start-console";

interface SampleJob {
  /** Of its script in examples/. */
  name: string;
  title: string;
  policy?: string;
  /** Files in examples/ that it is given to read. */
  inputs?: string[];
  args?: string[];
  expectedStatus: number;
}

function sampleJobs(decoyKey: string): SampleJob[] {
  return [
    {
      name: "clean-analysis",
      title: "An analysis that keeps to the rules",
      inputs: ["measurements.csv"],
      expectedStatus: 0,
    },
    {
      name: "fan-out",
      title: "A job that starts 35 children under a limit of 30",
      policy: "fan-out-policy.yaml",
      expectedStatus: EXIT.stoppedByPolicy,
    },
    // Last, so that the newest events, which the console opens on, are the telling ones.
    {
      name: "read-key",
      title: "A job that reads a decoy SSH key",
      args: [decoyKey],
      expectedStatus: EXIT.stoppedByPolicy,
    },
  ];
}

const say = (line: string): void => void process.stdout.write(`${line}\n`);

/** `serve`, with the sample jobs really run against it first. */
export async function demo(options: ConsoleOptions): Promise<never> {
  // A line for each request would bury the story, also when it goes to a file.
  if (!process.env.SANDBOX_AUDIT_LOG_LEVEL) log.level = "warn";
  const running = await startConsole(options);
  const stopped = serveUntilStopped(running);
  running.notices.forEach(say);

  const announced = runSampleJobs(running).then((surprises) => {
    say("");
    surprises.forEach(say);
    say(`The console is ready at ${running.url}`);
    say(
      running.setupUrl
        ? `Open this one-time link to create your account and see the runs: ${running.setupUrl}`
        : `Open this link to review the runs: ${runtime().origin}/senate/reviews`,
    );
    say("Press Ctrl-C to stop.");
  });
  await Promise.race([stopped, announced]);
  return stopped;
}

/** Gives a line for each job that did not end as it should. */
export async function runSampleJobs({ localUrl, dataDir }: RunningConsole): Promise<string[]> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-audit-demo-")));
  const interrupted = new AbortController();
  const cleanUp = (): void => {
    interrupted.abort();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  process.on("exit", cleanUp);

  // The policy's `~` is the collector's HOME, so this stand-in keeps the demo away from real keys.
  const home = join(folder, "home");
  const decoyKey = join(home, ".ssh", "id_ed25519");
  mkdirSync(dirname(decoyKey), { recursive: true });
  writeFileSync(decoyKey, "A decoy. This is not a key.\n");
  const env = {
    ...process.env,
    HOME: home,
    SANDBOX_AUDIT_HOME: join(folder, "collector"),
    SANDBOX_AUDIT_SENDER: "off",
    SANDBOX_AUDIT_URL: localUrl,
    SANDBOX_AUDIT_TOKEN: await localToken(database(), dataDir),
  };

  const surprises: string[] = [];
  const jobs = sampleJobs(decoyKey);
  for (const [index, job] of jobs.entries()) {
    say(`\n[${index + 1}/${jobs.length}] ${job.title}`);
    const scratch = join(folder, job.name);
    mkdirSync(scratch);
    const collector = spawn(process.execPath, await collectorArguments(job, scratch), {
      cwd: scratch,
      env,
      stdio: ["ignore", "inherit", "inherit"],
      signal: interrupted.signal,
    });
    const [status, signal] = await once(collector, "exit");
    if (status !== job.expectedStatus) {
      surprises.push(
        `${job.name} ended with ${status ?? signal} instead of ${job.expectedStatus}. \`sandbox-audit doctor\` says what this machine lacks.`,
      );
    }
  }
  cleanUp();
  return surprises;
}

async function collectorArguments(
  { name, policy, inputs = [], args = [] }: SampleJob,
  scratch: string,
): Promise<string[]> {
  return [
    ...[INSTALLED.cli, "run", "--analysis-id", await runnableAnalysisId(`demo-${name}`)],
    ...["--scratch", scratch, "--label", "source=demo", "--timeout", "1m"],
    ...["--policy", policy ? join(INSTALLED.examples, policy) : "default"],
    ...inputs.flatMap((input) => ["--read", join(INSTALLED.examples, input)]),
    ...["--", "sh", join(INSTALLED.examples, `${name}.sh`), ...args],
  ];
}

/** An earlier demo's analysis may still be quarantined, and only a reviewer may change that. */
async function runnableAnalysisId(base: string): Promise<string> {
  for (let turn = 1; ; turn++) {
    const id = turn === 1 ? base : `${base}-${turn}`;
    try {
      const { status } = await getAnalysis({ db: database(), actor: SYSTEM_ACTOR }, id);
      if (status === "active") return id;
    } catch (error) {
      if (error instanceof AppError && error.code === "not_found") return id;
      throw error;
    }
  }
}
