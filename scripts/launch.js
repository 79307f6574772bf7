// `npm start` and `npm run demo`: set up, then become the command line, arguments and signals included.
import process from "node:process";
import { pathToFileURL } from "node:url";
import { bootstrap, CLI } from "./bootstrap.js";

await bootstrap();

// npm starts scripts in the package's folder, but relative paths were typed somewhere else.
process.chdir(process.env.INIT_CWD ?? ".");
process.argv[1] = CLI;
await import(pathToFileURL(CLI).href);
