import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { invite, newUser, PASSWORD, signIn, useLink, USERS } from "../support/accounts";
import { startTestConsole, type TestConsole } from "../support/console";
import { expectProblem } from "../support/console-data";
import { POSTGRES, query, skipPostgres } from "../support/postgres";

describe.skipIf(skipPostgres)(`signing in to replicas on ${POSTGRES}`, () => {
  let direct: TestConsole;
  let proxied: TestConsole;
  beforeAll(async () => {
    direct = await startTestConsole({ database: "postgres" });
    const env = { DATABASE_URL: direct.databaseUrl!, SANDBOX_AUDIT_TRUSTED_PROXIES: "127.0.0.1" };
    proxied = await startTestConsole({ env });
  });
  afterAll(async () => {
    await proxied.stop();
    await direct.stop();
  });

  const sql = (text: string) => query(direct.databaseUrl!, text);
  const from = (address: string) => ({ "x-forwarded-for": address });

  test("parallel guesses stop at ten on both, whatever address they claim", async () => {
    const { id, email } = await newUser(direct, "reader");
    const guesses = Array.from({ length: 16 }, (_, n) => {
      const forged = { ...from(`192.0.2.${n}`), "x-sandbox-audit-client": `192.0.2.${n}` };
      return n % 2
        ? signIn(direct, email.toUpperCase(), "a guess", forged)
        : signIn(proxied, email, "a guess", { ...forged, ...from(`192.0.2.${n}, 127.0.0.1x`) });
    });
    const statuses = (await Promise.all(guesses)).map(({ status }) => status).sort();
    expect(statuses).toEqual([...Array(10).fill(401), ...Array(6).fill(429)]);

    const refused = await signIn(proxied, email);
    expectProblem(refused, 429, /Try again in \d+ minutes/);
    expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(0);
    expect((await signIn(proxied, email, PASSWORD, from("198.51.100.1"))).status).toBe(204);

    await useLink(direct, (await direct.api(`${USERS}/${id}/password-link`, { method: "POST" })).body.link);
    expect((await signIn(direct, email)).status).toBe(204);
  });

  test("an address and an account each have a limit, which successes do not use up and time lifts", async () => {
    const [target, other] = [await newUser(direct, "reader"), await newUser(direct, "reader")];
    const statusOf = async (email, password, address) =>
      (await signIn(proxied, email, password, from(address))).status;
    await sql("delete from sign_in_attempt");
    await statusOf(target.email, "a guess", "192.0.2.1");
    await sql("update sign_in_attempt set count = 49 where account = '' or address = ''");

    expect(await statusOf(target.email, PASSWORD, "192.0.2.1")).toBe(204);
    expect(await statusOf(target.email, "a guess", "192.0.2.1")).toBe(401);
    expect(await statusOf(other.email, PASSWORD, "198.51.100.9, 192.0.2.1")).toBe(429);
    expect(await statusOf(target.email, PASSWORD, "192.0.2.2")).toBe(429);
    expect(await statusOf(other.email, PASSWORD, "192.0.2.2")).toBe(204);

    await sql("update sign_in_attempt set expires_at = now() - interval '1 second'");
    expect(await statusOf(target.email, PASSWORD, "192.0.2.1")).toBe(204);
  });

  test("an expired link is refused", async () => {
    const { link } = await invite(direct, "reader");
    await sql("update password_link set expires_at = now() - interval '1 second'");
    expectProblem(await useLink(proxied, link), 403, /expired/);
  });
});
