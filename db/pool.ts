import pg, { type Pool, type PoolClient, type PoolConfig } from "pg";

export function openPool(config: PoolConfig): Pool {
  const pool = new pg.Pool({
    application_name: "sandbox-audit",
    connectionTimeoutMillis: 15_000,
    // On a large table Postgres would spend far longer compiling a page's query than running it.
    onConnect: (client) => client.query("set jit = off"),
    // A server that loses power closes nothing, and only probes find that out.
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    ...config,
  });
  // A lost connection fails its query, which is reported there. Unheard, it would also end the process.
  pool.on("error", () => undefined);

  // Drizzle never releases a connection whose `begin` failed, so restarts would use up the pool.
  const lent = new WeakSet<PoolClient>();
  pool.on("acquire", (client) => lent.add(client));
  pool.on("release", (_error, client) => lent.delete(client));
  pool.on("connect", (client) =>
    client.on("error", (error) => {
      if (!lent.has(client)) return;
      client.release(error);
      client.release = () => undefined;
    }),
  );
  return pool;
}
