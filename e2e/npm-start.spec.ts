import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect } from "@playwright/test";
import { test } from "./support/fixtures";

test("npm start passes on its arguments, and the console stops when npm is told to", async ({ fresh }) => {
  const npm = spawn("npm", ["start", "--no-update-notifier", "--", "--port", "0"], { env: fresh.env });
  // This waits for everything that holds npm's output, so for the console too.
  const closed = once(npm, "close");
  let output = "";
  for (const stream of [npm.stdout, npm.stderr]) stream.on("data", (text) => (output += text));
  try {
    await expect.poll(() => output, { timeout: 150_000 }).toMatch(/ready at \S+\n/);
    const health = `${/ready at (\S+)/.exec(output)![1]}/api/health`;
    expect(health).not.toContain(":3000/");
    expect((await fetch(health)).status).toBe(200);
    npm.kill("SIGTERM");
    await closed;
    await expect(fetch(health)).rejects.toThrow();
  } finally {
    npm.kill("SIGTERM");
  }
});
