import { startCitus } from "./citus";
import { binaries, startServer, type ClusterOptions, type TestPostgres } from "./postgres-server";

export { query, type TestPostgres } from "./postgres-server";

/** `npm run test:citus` sets it, so that the tests that use Postgres get a coordinator and two workers. */
export const ON_CITUS = Boolean(process.env.TEST_CITUS);

/** Skip on this. It is false under CI, so that a missing Postgres fails there. */
export const skipPostgres = !binaries && !process.env.CI;

/** For a suite's title, so that a skip says why. */
export const POSTGRES = ON_CITUS
  ? "Citus"
  : binaries
    ? "Postgres"
    : "Postgres (not installed: no initdb was found)";

export const startPostgres = (options?: ClusterOptions): Promise<TestPostgres> =>
  ON_CITUS ? startCitus(options) : startServer(options);
