import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openUnmigrated } from "@/server/database";
import { selfSigned } from "../support/certificate";
import { startTestConsole } from "../support/console";
import { POSTGRES, query, skipPostgres } from "../support/postgres";
import { startServer } from "../support/postgres-server";
import { temporaryFolder } from "../support/temporary-folder";

const NOBODY = process.getuid!() === 0 ? { uid: 65534, gid: 65534 } : undefined;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as any;
  await once(server.close(), "close");
  return port;
}

describe.skipIf(skipPostgres)(POSTGRES, () => {
  test.each([true, false])(
    "sslmode means what it means to psql, where the server has TLS: %s",
    async (hasTls) => {
      const [own, other] = [selfSigned("DNS:localhost"), selfSigned("DNS:localhost")];
      chmodSync(own.folder, 0o755);
      if (NOBODY) chownSync(own.keyFile, NOBODY.uid, NOBODY.gid);
      const port = await freePort();
      const tls = hasTls ? ["-l", `--ssl_cert_file=${own.certFile}`, `--ssl_key_file=${own.keyFile}`] : [];
      const postgres = await startServer({ port, flags: ["-F", "-h", "127.0.0.1", ...tls] });
      onTestFinished(() => postgres.stop());
      const question = "select ssl::text from pg_stat_ssl where pid = pg_backend_pid()";
      const byPsql = (url: string) => {
        try {
          return String(execFileSync("psql", ["-XAtc", question, url], { stdio: "pipe" })).trim();
        } catch {
          return "refused";
        }
      };
      const byConsole = async (url: string) => {
        const database = await openUnmigrated(url, "", () => {}).catch(() => undefined);
        const answer = (await database?.pool.query(question))?.rows[0].ssl ?? "refused";
        await database?.close();
        return answer;
      };

      const seen = new Set();
      for (const mode of [
        "",
        "disable",
        "allow",
        "prefer",
        "require",
        "verify-ca",
        "verify-full",
        "no-verify",
      ]) {
        for (const [host, root] of [
          ["localhost"],
          ["localhost", own],
          ["127.0.0.1", own],
          ["localhost", other],
        ] as const) {
          const settings = [mode && `sslmode=${mode}`, root && `sslrootcert=${root.certFile}`].filter(
            Boolean,
          );
          const url = `postgres://postgres@${host}:${port}/postgres?${settings.join("&")}`;
          const expected = byPsql(url);
          expect(await byConsole(url), url).toBe(expected);
          seen.add(expected);
        }
      }
      expect(seen.size).toBe(hasTls ? 3 : 2);
      await expect(
        openUnmigrated("postgres://localhost/a?sslmode=verify-full", "", () => {}),
      ).rejects.toThrow("needs sslrootcert");
    },
  );

  test("consoles start together behind PgBouncer in transaction mode, and leave no lock", async () => {
    const postgres = await startServer();
    onTestFinished(() => postgres.stop());
    const direct = await postgres.createDatabase();
    const { hostname, pathname } = new URL(direct);
    const [folder, port] = [temporaryFolder(), await freePort()];
    chmodSync(folder, 0o755);
    const settings = `listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 4`;
    const file = join(folder, "pgbouncer.ini");
    writeFileSync(
      file,
      `[databases]\n* = host=${decodeURIComponent(hostname)} user=postgres\n[pgbouncer]\n${settings}\n`,
    );
    const pooler = spawn("/usr/sbin/pgbouncer", [file], { ...NOBODY, stdio: "ignore" });
    onTestFinished(() => void pooler.kill("SIGKILL"));
    const url = `postgres://postgres@127.0.0.1:${port}${pathname}`;
    await vi.waitFor(() => Promise.all([1, 2, 3, 4].map(() => query(url, "select pg_sleep(0.1)"))), 20_000);

    const consoles = await Promise.all([1, 2].map(() => startTestConsole({ env: { DATABASE_URL: url } })));
    onTestFinished(async () => void (await Promise.all(consoles.map((app) => app.stop()))));
    const token = await consoles[0].createToken("reader");
    expect((await consoles[1].api("/api/senate/runs", { token })).status).toBe(200);
    expect(await query(direct, "select from pg_locks where locktype = 'advisory'")).toEqual([]);
  });
});
