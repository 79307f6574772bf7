import { expect, test } from "vitest";
import { Upstreams } from "./upstream";

const SITE = { host: "a.good.test", port: 443 };

test.for([
  [{}, undefined],
  [{ HTTP_PROXY: "p.test:1" }, undefined],
  [
    { HTTPS_PROXY: "p.test:1", ALL_PROXY: "q.test:2" },
    { protocol: "http", host: "p.test", port: 1 },
  ],
  [
    { HTTPS_PROXY: "p.test:1", https_proxy: "https://q.test/" },
    { protocol: "https", host: "q.test", port: 443 },
  ],
  [
    { all_proxy: "socks5h://a%40b:50%@[::1]" },
    { protocol: "socks5", host: "::1", port: 1080, credentials: { user: "a@b", password: "50%" } },
  ],
] as const)("%j gives %j for HTTPS", ([variables, upstream]) => {
  expect(new Upstreams(variables).for(SITE, "https")).toEqual(upstream);
});

test.for([
  ["*", "a.good.test", true],
  ["x.test, GOOD.test", "a.good.test", true],
  [".good.test", "good.test", true],
  ["*.good.test:443", "a.good.test", true],
  ["good.test:80", "good.test", false],
  ["good.test", "notgood.test", false],
  ["x.test,10.0.0.0/8", "10.1.2.3", true],
  ["10.0.0.0/8", "11.1.2.3", false],
  ["", "127.0.0.9", true],
] as const)("NO_PROXY=%s exempts %s: %s", ([entries, host, isExempt]) => {
  const upstreams = new Upstreams({ ALL_PROXY: "p.test:1", NO_PROXY: entries });
  expect(upstreams.for({ host, port: 443 }, "https") === undefined).toBe(isExempt);
});

test("a variable that cannot be read is named, and not quoted", () => {
  expect(() => new Upstreams({ ALL_PROXY: "ftp://ada:secret@p.test" }).for(SITE, "http")).toThrow(
    new Error("the collector's ALL_PROXY is no http, https or socks5 URL"),
  );
});
