// `npm run test:vm`: set up, then hand over to the runner, which needs the installed packages.
import process from "node:process";
import { bootstrap, run } from "./bootstrap.js";

await bootstrap();
process.exit(
  await run(process.execPath, ["--import", "tsx", "scripts/vm/main.ts", ...process.argv.slice(2)]),
);
