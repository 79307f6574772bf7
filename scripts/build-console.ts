import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const OUTPUT = "dist/console";
/** Next would copy a developer's `.env` along. `serve` takes the place of server.js, and reads none of the rest. */
const LEFT_OUT = /\/\.env[^/]*$|\.map$|\.nft\.json$|^\.next\/standalone\/server\.js$/;

const next = createRequire(import.meta.url).resolve("next/dist/bin/next");
const { status } = spawnSync(process.execPath, [next, "build"], {
  stdio: "inherit",
  env: { ...process.env, NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" },
});
if (status !== 0) process.exit(status ?? 1);

rmSync(OUTPUT, { recursive: true, force: true });
// Links are resolved because `npm pack` drops them.
cpSync(".next/standalone", OUTPUT, {
  recursive: true,
  dereference: true,
  filter: (source) => !LEFT_OUT.test(source),
});
cpSync(".next/static", `${OUTPUT}/.next/static`, { recursive: true });
if (existsSync("public")) cpSync("public", `${OUTPUT}/public`, { recursive: true });

// Next notes where it built the app, and finds it without that.
const manifest = `${OUTPUT}/.next/required-server-files.json`;
writeFileSync(manifest, readFileSync(manifest, "utf8").replaceAll(JSON.stringify(process.cwd()), '"."'));
