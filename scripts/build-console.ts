import { spawnSync } from "node:child_process";
import { cpSync, existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";

const OUTPUT = "dist/console";

const next = createRequire(import.meta.url).resolve("next/dist/bin/next");
const { status } = spawnSync(process.execPath, [next, "build"], {
  stdio: "inherit",
  env: { ...process.env, NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" },
});
if (status !== 0) process.exit(status ?? 1);

rmSync(OUTPUT, { recursive: true, force: true });
// Links are resolved because `npm pack` drops them, and Next would copy a developer's `.env` along.
cpSync(".next/standalone", OUTPUT, {
  recursive: true,
  dereference: true,
  filter: (source) => !basename(source).startsWith(".env"),
});
cpSync(".next/static", `${OUTPUT}/.next/static`, { recursive: true });
if (existsSync("public")) cpSync("public", `${OUTPUT}/public`, { recursive: true });
