import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { ConsoleClient } from "@/collectors/library/client/client";
import { readMemory } from "@/collectors/linux/proc/memory";
import { startTestConsole, type TestConsole } from "@/tests/support/console";
import { CAPPED_HEAP } from "../memory";
import type { Row } from "../report";
import { inCheckout } from "../rig";
import { grouped, scaled, type Case } from "./case";

const LINES = 1_000_000;
const GROWTH = 10;
const MEMORY_SLACK = 1.25;
const SAMPLE_MS = 50;

/** Imports a file. Gives the number of events added, and the peak size of the process that read it. */
type Door = (app: TestConsole, file: string) => Promise<{ added: number; peakBytes: number }>;

/** Tetragon's lines from four hosts. No two share a path. */
function* linesOf(count: number): Generator<string> {
  for (let n = 0; n < count; n++) {
    const process_kprobe = {
      process: {
        pid: 1000 + (n % 500),
        cwd: "/srv/job",
        binary: "/usr/bin/python3",
        arguments: "job.py --fast",
      },
      function_name: "security_file_permission",
      args: [{ file_arg: { path: `/data/${n % 100}/${n}.csv` } }, { int_arg: n % 10 === 0 ? 2 : 4 }],
      action: "KPROBE_ACTION_POST",
    };
    const time = new Date(Date.UTC(2026, 0, 1) + n * 10).toISOString();
    yield `${JSON.stringify({ process_kprobe, node_name: `node-${n % 4}.test`, time })}\n`;
  }
}

const peakOf = (pid: number | undefined): number => readMemory(pid ?? 0)?.peakRssBytes ?? 0;

const byCommand: Door = async (app, file) => {
  const args = [inCheckout("dist/cli.js"), "import", "--json", "--analysis-id", "bench", file];
  const env = {
    ...process.env,
    ...CAPPED_HEAP,
    SANDBOX_AUDIT_HOME: app.home,
    SANDBOX_AUDIT_URL: app.url,
    SANDBOX_AUDIT_TOKEN: app.adminToken,
  };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  let peakBytes = 0;
  const sampler = setInterval(() => (peakBytes = Math.max(peakBytes, peakOf(child.pid))), SAMPLE_MS);
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
  clearInterval(sampler);
  if (status !== 0) throw new Error(`sandbox-audit import ended with ${status}.`);
  return { added: JSON.parse(output).added, peakBytes };
};

const byUpload: Door = async (app, file) => {
  const client = new ConsoleClient({ url: app.url, token: app.adminToken, timeoutMs: 30 * 60_000 });
  const { added } = await client.request("POST /api/senate/sandbox-audit/imports", {
    query: { analysis_id: "bench" },
    upload: createReadStream(file),
  });
  return { added, peakBytes: peakOf(app.process.pid) };
};

async function measure(door: Door, file: string, lines: number): Promise<{ seconds: number; mb: number }> {
  const app = await startTestConsole({ database: "postgres", env: CAPPED_HEAP });
  try {
    const start = performance.now();
    const { added, peakBytes } = await door(app, file);
    if (added !== lines) throw new Error(`An import of ${lines} lines added ${added} events.`);
    return { seconds: (performance.now() - start) / 1000, mb: peakBytes / 1e6 };
  } finally {
    await app.stop();
  }
}

export const importLog: Case = async (rig, settings) => {
  const few = scaled(LINES / GROWTH, settings);
  const many = few * GROWTH;
  const fileOf = (lines: number): string => join(rig.folder, `${lines}.jsonl.gz`);
  for (const lines of [few, many])
    await pipeline(linesOf(lines), createGzip(), createWriteStream(fileOf(lines)));

  const rows: Row[] = [];
  for (const [whose, door] of [
    ["The command's", byCommand],
    ["The console's", byUpload],
  ] as const) {
    const small = await measure(door, fileOf(few), few);
    const large = await measure(door, fileOf(many), many);
    rows.push({
      title: `${whose} peak memory in an import, ${grouped(many)} lines against ${grouped(few)}`,
      rounds: 1,
      cells: {},
      result: `${large.mb.toFixed(0)} MB in ${large.seconds.toFixed(1)} s against ${small.mb.toFixed(0)} MB in ${small.seconds.toFixed(1)} s`,
      target: `at most ${MEMORY_SLACK} times`,
      met: large.mb <= small.mb * MEMORY_SLACK,
    });
  }
  return rows;
};
