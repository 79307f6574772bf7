import { expect, test } from "vitest";
import { clientAddress, parseRange } from "./client-address";

const PROXIES = ["10.0.0.0/8", "::1"].map((text) => parseRange(text)!);

test.each([
  ["a stranger's header is ignored", "192.0.2.1", "198.51.100.7", "192.0.2.1"],
  ["a proxy vouches for the last hop only", "10.0.0.1", "198.51.100.7, 192.0.2.1", "192.0.2.1"],
  ["two proxies", "10.0.0.1", "198.51.100.7, 192.0.2.1, 10.0.0.2", "192.0.2.1"],
  ["a forged proxy before the client", "10.0.0.1", "10.0.0.9, 192.0.2.1", "192.0.2.1"],
  ["a proxy that sends no header", "10.0.0.1", "", "10.0.0.1"],
  ["junk stops the walk", "10.0.0.1", "192.0.2.1, junk", "10.0.0.1"],
  ["a port is dropped", "10.0.0.1", "192.0.2.1:4711", "192.0.2.1"],
  ["a dual-stack socket", "::ffff:10.0.0.1", "::ffff:192.0.2.1", "192.0.2.1"],
  ["IPv6 counts by network", "::1", "[2001:db8:1:2:3:4:5:6]:443", "2001:db8:1:2::/64"],
  ["a closed socket", "", "192.0.2.1", "unknown"],
])("%s", (_, peer, forwardedFor, client) => {
  expect(clientAddress(peer, forwardedFor, PROXIES)).toBe(client);
});

test.each(["", "proxy.test", "10.1", "10.0.0.0/33", "10.0.0.0/"])("%j is no range", (text) => {
  expect(parseRange(text)).toBeUndefined();
});
