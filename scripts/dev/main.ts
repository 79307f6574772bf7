import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { log } from "@/lib/console/base/log";
import { UserError } from "@/lib/node/system/errors";
import { runSampleJobs } from "@/server/demo";
import { serveUntilStopped } from "@/server/serve";
import { startConsole } from "@/server/start-console";
import { DEVELOPER, developmentApp, post, SIGN_IN_PATH } from "./app";

const { values } = parseArgs({ options: { port: { type: "string", default: "3000" } } });
const home = mkdtempSync(join(tmpdir(), "sandbox-audit-dev-"));
process.on("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
// Next prints a line for each request already.
if (!process.env.SANDBOX_AUDIT_LOG_LEVEL) log.level = "warn";

try {
  // None of the developer's own settings, so that the demo data cannot land in a real database.
  const env = { NODE_ENV: "development", SANDBOX_AUDIT_HOME: home, SANDBOX_AUDIT_RATE_LIMIT: "0" } as const;
  const running = await startConsole({ port: Number(values.port), env, app: developmentApp });
  const stopped = serveUntilStopped(running);
  const { url, setupUrl = "" } = running;
  await post(`${url}/api/auth/setup`, { ...DEVELOPER, token: new URL(setupUrl).searchParams.get("token") });
  // Next compiles a route on its first request, which can take longer than a collector waits.
  for (const route of [
    "sandbox-audit/events",
    "analyses/none",
    "holds",
    "policies/default",
    "exceptions/active",
  ])
    await fetch(`${url}/api/senate/${route}`);
  for (const surprise of await runSampleJobs(running)) console.log(surprise);
  console.log(`\nOpen this link to sign in: ${url}${SIGN_IN_PATH}`);
  console.log(
    "Pages and routes reload as you edit them; server/ needs a restart. Ctrl-C stops, and deletes the data.",
  );
  await stopped;
} catch (error) {
  console.error(error instanceof UserError ? error.message : error);
  process.exit(2);
}
