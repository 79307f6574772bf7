// `npm run test:citus`: the console's tests and the fault test, on a coordinator and two workers.
// It needs a Postgres that has Citus, first on PATH.
import process from "node:process";
import { bootstrap, run } from "./bootstrap.js";

const VITEST = ["node_modules/.bin/vitest", "run"];
/** The embedded database's turn of a test is part of `npm test`. */
const ONLY_POSTGRES = ["--testNamePattern", "^(?!.*(on|with) the embedded database)"];
const onCitus = (...command) => run("sh", ["scripts/test/own-network.sh", ...command], { TEST_CITUS: "1" });

await bootstrap();
process.exit(
  (await onCitus(...VITEST, "--project", "citus")) ||
    (await onCitus(...VITEST, "--project", "console", ...ONLY_POSTGRES)) ||
    (await onCitus(...VITEST, "--project", "network", "faults", ...ONLY_POSTGRES)),
);
