import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { checkConsole } from "@/collectors/delivery/client";
import { readConsoleConfig } from "@/collectors/delivery/config";
import { range, startDelivery } from "../support/delivery";
import { answer, startFakeConsole } from "../support/fake-console";
import { assertOnlyLoopback } from "../support/namespace";
import { temporaryFolder } from "../support/temporary-folder";

beforeAll(assertOnlyLoopback);

test("a private CA is trusted when it is named, and every other case says what is wrong", async () => {
  const folder = temporaryFolder();
  const at = (name) => join(folder, name);
  const issue = (name, more = "") => {
    const line = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}.test -keyout ${name}.key -out ${name}.pem ${more}`;
    execFileSync("openssl", line.trim().split(" "), { cwd: folder, stdio: "pipe" });
    return readFileSync(at(`${name}.pem`), "utf8");
  };
  const [ca, other] = [issue("ca"), issue("other")];
  const cert = issue("console", "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1");
  writeFileSync(at("bundle.pem"), `\uFEFF# Ours\n${other}${ca}`.replaceAll("\n", "\r\n"));
  const server = createServer({ cert, key: readFileSync(at("console.key")) }, (_, response) =>
    answer(response, 200, { status: "active" }),
  );
  await once(server.listen(0), "listening");
  onTestFinished(() => void server.close());
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const base = { SANDBOX_AUDIT_HOME: folder, SANDBOX_AUDIT_URL: url, SANDBOX_AUDIT_TOKEN: "token" };
  const check = async (env = {}) =>
    (await checkConsole(readConsoleConfig({ ...base, ...env } as any, folder)!)).message;
  const trusting = (name, env = {}) => check({ SANDBOX_AUDIT_CA_FILE: at(name), ...env });

  expect(await check()).toMatch(/not trusted .* set SANDBOX_AUDIT_CA_FILE/);
  expect(await trusting("ca.pem")).toContain("accepts the token");
  expect(await trusting("bundle.pem")).toContain("accepts the token");
  expect(await trusting("other.pem")).toContain(`not issued by an authority in ${at("other.pem")}`);
  expect(await trusting("ca.pem", { SANDBOX_AUDIT_URL: url.replace(".1:", ".2:") })).toContain(
    "another name",
  );
  await expect(trusting("ca.key")).rejects.toThrow("certificates in PEM form");
  await expect(trusting("absent.pem")).rejects.toThrow("ENOENT");

  writeFileSync(at("config.json"), JSON.stringify({ url, ca_file: "ca.pem" }));
  expect(await check()).toContain("accepts the token");
  writeFileSync(at("config.json"), JSON.stringify({ url: "https://other.test", ca_file: "ca.pem" }));
  expect(await check()).toContain("not trusted");
});

test.each([
  ["go to another machine compressed", "0.0.0.0", true, true],
  ["go plain over loopback", "127.0.0.1", true, false],
  ["go plain, and are not set aside, when the console cannot read gzip", "0.0.0.0", false, false],
])("large batches %s", async (_name, host, readsGzip, isCompressed) => {
  const server = await startFakeConsole();
  const encodings = new Set();
  server.handle = (call) => {
    const encoding = call.response.req.headers["content-encoding"];
    if (encoding && !readsGzip) return answer(call.response, 400);
    if (call.batch.events.length > 0) encodings.add(encoding);
    server.accept(call);
  };
  // 0.0.0.0 leads to loopback without looking like it.
  const url = server.config.url.replace("127.0.0.1", host);
  const run = startDelivery({ ...server.config, url }, temporaryFolder());
  run.emit(10_000);
  expect(await run.finish()).toEqual({ undelivered: 0, spooled: 0 });
  expect(server.seqsOf(run.id)).toEqual(range(1, 10_000));
  expect([...encodings]).toEqual([isCompressed ? "gzip" : undefined]);
});
