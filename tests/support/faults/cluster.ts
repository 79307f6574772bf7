import { randomBytes } from "node:crypto";
import { onTestFinished } from "vitest";
import { startTestConsole, type TestConsole } from "../console";
import { seedEmptyDatabase } from "../empty-database";
import { killWithChildren } from "../kill";
import { startPostgres } from "../postgres";
import { temporaryFolder } from "../temporary-folder";

export interface ClusterShape {
  database: "embedded" | "postgres";
  replicas: number;
}

/** Real consoles on one database, each of which can be killed and comes back, as under a service manager. */
export async function startCluster({ database, replicas: count }: ClusterShape) {
  const home = temporaryFolder();
  const postgres = database === "postgres" ? await startPostgres() : undefined;
  const adminToken = randomBytes(24).toString("hex");
  const env: Record<string, string> = { SANDBOX_AUDIT_ADMIN_TOKEN: adminToken };
  if (postgres) env.DATABASE_URL = await postgres.createDatabase();
  else await seedEmptyDatabase(home);

  const replicas: TestConsole[] = [];
  onTestFinished(async () => {
    await Promise.all(replicas.map((replica) => replica.stop()));
    await postgres?.stop();
  });
  const start = async (index: number) => void (replicas[index] = await startTestConsole({ home, env }));
  await Promise.all(Array.from({ length: count }, (_, index) => start(index)));

  async function api(path: string, body?: unknown) {
    const reply = await replicas[0].api(`/api/senate/${path}`, { token: adminToken, body });
    if (reply.status >= 300)
      throw new Error(`${path} answered ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  return {
    replicas,
    api,
    token: (await api("tokens", { name: "collectors", role: "collector" })).token as string,
    async killConsole(index: number) {
      replicas[index].process.kill("SIGKILL");
      await replicas[index].exited;
      await start(index);
    },
    /** Only Citus has any. */
    workers: postgres?.workers ?? [],
    /** Consoles must outlive Postgres. The embedded database is its console's child, and goes with it. */
    async killDatabase() {
      if (postgres) {
        await postgres.crash();
        return postgres.resume();
      }
      await killWithChildren(replicas[0].process.pid!);
      await replicas[0].exited;
      await start(0);
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
