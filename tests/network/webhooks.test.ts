/** How a webhook reaches its receiver: names, TLS and proxies. */
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { log } from "@/lib/console/base/log";
import { attemptDelivery } from "@/lib/console/webhooks/attempt";
import { newMessage } from "@/lib/console/webhooks/enqueue";
import { newSigningSecret } from "@/lib/console/webhooks/signing";
import { webhookConnector } from "@/server/webhook-connection";
import { startTestConsole } from "../support/console";
import { secureWebServer, SERVER, upstreamProxy, useTestNames, webServer } from "../support/servers";
import { temporaryFolder } from "../support/temporary-folder";

log.level = "silent";
beforeAll(useTestNames);

/** Only ever named to the test's own proxy, which takes every target to SERVER. */
const PUBLIC = "93.184.215.14";

async function attempt(
  url,
  { allowInternal = false, env = {}, resolve = undefined, timeoutMs = undefined } = {},
) {
  const outlet = { origin: "https://audit.test", connect: webhookConnector(env, resolve), timeoutMs };
  const webhook = { url, allowInternal, format: "standard", secret: newSigningSecret() };
  const message = newMessage("webhook.test", { page: "/", data: { summary: "A test" } });
  return (await attemptDelivery(outlet, webhook, { id: randomUUID(), message })).attempt;
}

test("a name that resolves to an internal address is refused, until an admin allows it", async () => {
  const { port, sockets, requests } = await webServer();
  for (const host of ["good.test", "GOOD.test", "six.test", "both.test", "localhost", `[::ffff:${SERVER}]`]) {
    expect(await attempt(`http://${host}:${port}/`), host).toMatchObject({
      result: "refused",
      error: expect.stringContaining("an internal address"),
    });
  }
  const mixed = await attempt(`http://mixed.test:${port}/`, { resolve: async () => [PUBLIC, SERVER] });
  expect(mixed.error).toContain(`mixed.test resolves to ${SERVER}`);
  expect(sockets).toEqual([]);

  const allowed = await attempt(`http://both.test:${port}/in?a=1`, { allowInternal: true });
  expect(allowed).toMatchObject({ result: "delivered", reply: "hello" });
  expect(requests).toMatchObject([{ url: "/in?a=1", headers: { host: `both.test:${port}` } }]);
});

test("a name is resolved once, and a proxy gets the address that was judged", async () => {
  const [{ port, requests }, proxy] = [await webServer(), await upstreamProxy()];
  const env = { HTTP_PROXY: proxy.url };
  const resolve = vi.fn().mockResolvedValueOnce([PUBLIC]).mockResolvedValue([SERVER]);
  const url = `http://rebinding.test:${port}/`;
  expect(await attempt(url, { env, resolve })).toMatchObject({ result: "delivered" });
  expect(resolve).toHaveBeenCalledOnce();
  expect(await attempt(url, { env, resolve })).toMatchObject({ result: "refused" });
  expect(proxy.asked).toEqual([`CONNECT ${PUBLIC}:${port}`]);
  expect(requests).toMatchObject([{ headers: { host: `rebinding.test:${port}` } }]);
  expect(requests[0].headers["proxy-authorization"]).toBeUndefined();
});

test("a failed lookup, a lookup that hangs, a proxy's refusal and a strange certificate name their cause", async () => {
  const [{ port, requests }, proxy] = [await secureWebServer(), await upstreamProxy()];
  const url = `https://good.test:${port}/`;
  const unknown = () => Promise.reject(Object.assign(new Error(), { code: "ENOTFOUND" }));
  expect((await attempt(url, { env: { HTTPS_PROXY: proxy.url }, resolve: unknown })).error).toMatch(
    /could not be resolved \(ENOTFOUND\)\. To let the proxy resolve it/,
  );
  const hanging = { resolve: () => new Promise(() => {}), timeoutMs: 50 };
  expect(await attempt(url, hanging)).toMatchObject({ result: "timeout" });
  const env = { HTTPS_PROXY: proxy.url.replace("word", "wrong") };
  expect((await attempt(url, { env, allowInternal: true })).error).toMatch(/proxy answered 407/);
  expect((await attempt(url, { allowInternal: true })).error).toMatch(/not trusted.*NODE_EXTRA_CA_CERTS/);
  expect(requests).toEqual([]);
});

test("a console reaches a receiver with a private authority, through a proxy or past it", async () => {
  const [{ port, requests, certificate }, proxy] = [await secureWebServer(), await upstreamProxy()];
  const NODE_EXTRA_CA_CERTS = join(temporaryFolder(), "authority.pem");
  writeFileSync(NODE_EXTRA_CA_CERTS, certificate);
  const app = await startTestConsole({
    env: { NODE_EXTRA_CA_CERTS, HTTPS_PROXY: proxy.url, NO_PROXY: "twin.test" },
  });
  onTestFinished(app.stop);
  const tryHost = async (host, allow_internal = true) => {
    const body = { name: host, url: `https://${host}:${port}/`, allow_internal };
    const { id } = (await app.api("/api/senate/webhooks", { body })).body;
    return (await app.api(`/api/senate/webhooks/${id}/test`, { method: "POST" })).body.attempts[0];
  };
  expect(await tryHost("remote.test")).toMatchObject({ result: "delivered" });
  expect(await tryHost("twin.test")).toMatchObject({ result: "delivered" });
  expect(await tryHost("good.test", false)).toMatchObject({ result: "refused" });
  expect((await tryHost("notgood.test")).error).toMatch(/does not match certificate/);
  expect(proxy.asked).toEqual([`CONNECT remote.test:${port}`, `CONNECT notgood.test:${port}`]);
  expect(requests).toHaveLength(2);
});
