// `npm run bench:sensors`: set up, then hand over to the benchmark, which needs the installed packages.
import process from "node:process";
import { bootstrap, run } from "./bootstrap.js";

await bootstrap();
process.exit(await run(process.execPath, ["--import", "tsx", "bench/sensors.ts", ...process.argv.slice(2)]));
