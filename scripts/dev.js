// `npm run dev`: set up, then hand over to the development server, which needs the installed packages.
import process from "node:process";
import { install, npm, run } from "./bootstrap.js";

await install();
// The sample jobs and the embedded database run from dist/. The console itself is not built.
await npm("run", "build:collector");
process.exit(
  await run(process.execPath, ["--import", "tsx", "scripts/dev/main.ts", ...process.argv.slice(2)]),
);
