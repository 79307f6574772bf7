// `npm run screenshot`: set up, then hand over to the script, which needs the installed packages.
import process from "node:process";
import { bootstrap, run } from "./bootstrap.js";

await bootstrap();
process.exit(await run(process.execPath, ["--import", "tsx", "scripts/screenshot/main.ts"]));
