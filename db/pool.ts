import pg, { type Pool, type PoolConfig } from "pg";

export function openPool(config: PoolConfig): Pool {
  const pool = new pg.Pool({
    application_name: "sandbox-audit",
    connectionTimeoutMillis: 15_000,
    // On a large table Postgres would spend far longer compiling a page's query than running it.
    onConnect: (client) => client.query("set jit = off"),
    ...config,
  });
  // A lost connection fails its query, which is reported there. Unheard, it would also end the process.
  const ignore = (): void => undefined;
  pool.on("error", ignore);
  pool.on("connect", (client) => client.on("error", ignore));
  return pool;
}
