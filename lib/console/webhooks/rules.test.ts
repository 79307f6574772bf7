import { describe, expect, test } from "vitest";
import { isInternalDestination, refuseInternalLiteral } from "./destination";
import { pauseSeconds, retrySeconds } from "./schedule";
import { maskUrl, webhookUrlSchema, withoutUrl } from "./url";

describe("addresses", () => {
  const INTERNAL = `127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1
    169.254.169.254 100.64.0.1 100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%lo fc00::1 fd00:ec2::254 fec0::1 ff02::1 4000::1
    ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::ffff:0:7f00:1 ::7f00:1 ::a00:1
    64:ff9b::7f00:1 64:ff9b::a9fe:a9fe 64:ff9b:1::a00:1 2002:7f00:1:: 2001::1`;
  test.each(INTERNAL.split(/\s+/))("%s is internal", (address) => {
    expect(isInternalDestination(address, [])).toBe(true);
  });

  test.each(["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"])(
    "%s is public",
    (address) => expect(isInternalDestination(address, [])).toBe(false),
  );

  test("the machine's own public address is internal, in any spelling", () => {
    for (const address of ["8.8.8.8", "::ffff:808:808", "64:ff9b::808:808"]) {
      expect(isInternalDestination(address, ["8.8.8.8"])).toBe(true);
    }
  });

  test.each(["localhost", "2130706433", "0x7f.1", "0177.0.0.1", "0", "[::ffff:10.0.0.1]", "a.test@10.0.0.1"])(
    "a URL of %s needs the permission",
    (host) => {
      const url = new URL(`http://${host}/`);
      expect(() => refuseInternalLiteral({ url, allowInternal: false })).toThrow(/an internal address/);
      expect(() => refuseInternalLiteral({ url, allowInternal: true })).not.toThrow();
    },
  );
});

describe("URLs", () => {
  test.each([
    ["hooks.test/x", /must start with https/],
    ["file:///etc/passwd", /must start with https/],
    ["https://hooks.test/a\r\nHost: b", /control characters/],
    ["https://hooks.test/\ud800", /control characters/],
    ["https://hooks.test/…", /masked form/],
    ["https://hooks.test:0/", /not a valid URL/],
    ["https://[", /not a valid URL/],
  ])("%j is refused", (url, cause) => {
    expect(webhookUrlSchema.safeParse(url).error?.issues[0].message).toMatch(cause);
  });

  test.each([
    ["https://hooks.test", "https://hooks.test"],
    ["https://hooks.test:8443/services/key", "https://hooks.test:8443/…"],
    ["https://hooks.test/?key=1", "https://hooks.test/…"],
    ["https://ada:password@hooks.test/", "https://hooks.test/…"],
  ])("%s is shown as %s", (url, masked) => expect(maskUrl(url)).toBe(masked));

  test("a reply that quotes the URL loses its secret parts", () => {
    const url = new URL("https://ada:long%20password@hooks.test/in/path-secret?key=query-secret");
    const reply = "No /in/path-secret?key=query-secret, \\/in\\/path-secret, query-secret or long password";
    expect(withoutUrl(reply, url)).toBe("No …, \\/in\\/…, … or …");
  });
});

describe("the schedule", () => {
  test("has eleven waits that grow, and spans three days", () => {
    const waits = Array.from({ length: 10 }, (_, n) => retrySeconds(n + 1));
    expect(waits).toEqual(waits.toSorted((a, b) => a - b));
    const hours = waits.reduce((sum, wait) => sum + wait, retrySeconds(11)) / 3600;
    expect(hours).toBeGreaterThan(70);
    expect(hours).toBeLessThan(85);
    expect(retrySeconds(12)).toBeUndefined();
  });

  test.each([
    [429, "90", 90],
    [500, "Tue, 05 Jan 2027 10:02:00 GMT", 120],
    [503, "9".repeat(400), 3600],
    [429, undefined, 5],
    [429, "Tue, 05 Jan 2027 09:00:00 GMT", 5],
    [500, "soon", 0],
    [500, "-5", 0],
  ])("%i with Retry-After %s pauses for %i s", (status, header, seconds) => {
    expect(pauseSeconds(status, header, Date.UTC(2027, 0, 5, 10))).toBe(seconds);
  });
});
