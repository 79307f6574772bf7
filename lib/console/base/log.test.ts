import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { createLog, terminalLine } from "./log";

function jsonLine(level: "warn" | "error", fields: object, message: string) {
  let written = "";
  createLog((line) => (written += line))[level](fields, message);
  return written;
}

test("a line holds no secret, and no query's parameters", () => {
  const err = new Error("Failed query, params: hunter2", {
    cause: new Error("postgres://u:hunter2@db.test refused"),
  });
  const fields = {
    err,
    headers: { Cookie: "hunter2" },
    api_token: "hunter2",
    url: "/setup?token=hunter2",
    said: "Bearer hunter2",
  };
  const line = jsonLine("error", { ...fields, level: "forged", rows: 1n }, "failed");
  expect(line).not.toContain("hunter2");
  expect(JSON.parse(line)).toMatchObject({
    level: "error",
    msg: "failed",
    rows: "1",
    err: { message: "postgres://u:[redacted]@db.test refused" },
  });
});

test("a terminal gets a plain line that cannot move its cursor", () => {
  const line = jsonLine("warn", { path: "/a\nb", err: new Error("\x1b[2J") }, "request");
  expect(terminalLine(line).slice(9)).toBe('warn: request path="/a\\nb" (\\x1b[2J)');
});

test("a reader that has stalled does not hang the writer", async () => {
  const script = `
    import { spawnSync } from "node:child_process";
    import { log } from "./lib/console/base/log.ts";
    log.info({}, "first");
    spawnSync("true", { stdio: "inherit" });
    for (let n = 0; n < 5000; n++) log.info({ text: "x".repeat(3000) }, "more");
    process.exit(process.stderr.writableLength < 9e6 ? 0 : 1);`;
  const options = ["--import", "tsx", "--input-type=module", "-e", script];
  const child = spawn(process.execPath, options, { stdio: ["ignore", "ignore", "pipe"], timeout: 60_000 });
  expect(await once(child, "exit")).toEqual([0, null]);
});
