import { expect, test } from "vitest";
import type { EventKind } from "@/lib/events/types";
import { plainContext } from "../context";
import { attemptOf, contextOfRun, UNKNOWN_HOME, UNKNOWN_SCRATCH } from "./recorded";

const tcp = { protocol: "tcp", port: 443 };
const file = { exists: true, foreign: false };
const write = { ...file, inNewRepository: false };

test.for<[EventKind, string, unknown, object | undefined]>([
  ["fs_read", "/data/x", undefined, { ...file, op: "read", path: "/data/x" }],
  ["fs_read", "//data/./a/../x/", null, { ...file, op: "read", path: "/data/x" }],
  ["fs_read", "/../..", "text", { ...file, op: "read", path: "/" }],
  [
    "fs_read",
    "/a",
    { op: "list", exists: false, foreign: true, program: "/bin/ls" },
    { op: "list", path: "/a", exists: false, foreign: true, program: "/bin/ls" },
  ],
  ["fs_read", "/a", { op: "remove", exists: "no", program: 7 }, { ...file, op: "read", path: "/a" }],
  ["fs_read", "data/x", undefined, undefined],
  ["fs_write", "/a", { op: "constructor" }, { ...write, op: "write", path: "/a" }],
  [
    "fs_write",
    "/a",
    { op: "create", in_new_repository: true },
    { ...write, op: "create", path: "/a", exists: false, inNewRepository: true },
  ],
  ["fs_write", "/a", { detected: true }, undefined],
  ["net_connect", "a.test:8443", undefined, { ...tcp, host: "a.test", port: 8443 }],
  ["net_connect", "a.test", undefined, { ...tcp, host: "a.test" }],
  ["net_connect", "http://user@a.test/x:1", undefined, { ...tcp, host: "a.test", port: 80 }],
  ["net_connect", "localhost:5432", undefined, { ...tcp, address: "127.0.0.1", port: 5432 }],
  [
    "net_connect",
    "[::ffff:10.0.0.1]:53",
    { protocol: "udp" },
    { protocol: "udp", address: "10.0.0.1", port: 53 },
  ],
  [
    "net_connect",
    "a.test:443",
    { address: "10.0.0.1", listener: "other" },
    { ...tcp, host: "a.test", address: "10.0.0.1", listener: "other" },
  ],
  ["net_connect", "10.0.0.1:443", { host: "a.test" }, { ...tcp, host: "a.test", address: "10.0.0.1" }],
  ["net_connect", "a.test:443", { address: "127.199.0.1" }, { ...tcp, host: "a.test" }],
  ["net_connect", "a.test:443", { address: "not one" }, { ...tcp, host: "a.test" }],
  ["net_connect", "a.test:70000", undefined, undefined],
  ["net_connect", "unix:@bus", { listener: "none" }, { protocol: "unix", path: "@bus", listener: "none" }],
  ["net_connect", "/run/a.sock", undefined, { protocol: "unix", path: "/run/a.sock", listener: "other" }],
  ["net_listen", "[::]:80", undefined, { address: "::", port: 80 }],
  ["net_listen", "unix:/run/a.sock", undefined, undefined],
  ["dns_query", "a.test:53", undefined, { host: "a.test" }],
  [
    "dns_query",
    "a.test.corp.test",
    { search_stem: "a.test" },
    { host: "a.test.corp.test", searchStem: "a.test" },
  ],
  ["process_exec", "/bin/dash", { requested: "sh" }, { path: "/bin/dash", requested: "sh" }],
  ["process_fanout", "/bin/sh", { children: 31 }, { value: 31 }],
  ["process_depth", "/bin/sh", { depth: "5" }, undefined],
  ["syscall", "ptrace", { intent: "probe" }, { intent: "probe" }],
  ["syscall", "ptrace", undefined, undefined],
  ["process_exit", "/bin/sh", undefined, undefined],
])("%s on %s with %j", ([kind, path_or_addr, raw_detail, expected]) => {
  expect(attemptOf({ kind, path_or_addr, raw_detail })).toEqual(expected && { kind, ...expected });
});

test("a run's context has what it recorded, and folders that match nothing in place of the rest", () => {
  const facts = { ...plainContext("", ""), cores: 8 };
  expect(contextOfRun({ home: "/home/u/", scratch: "/work", facts })).toEqual({
    ...plainContext("/home/u", "/work"),
    cores: 8,
  });
  expect(contextOfRun({ home: "u", scratch: null })).toEqual(plainContext(UNKNOWN_HOME, UNKNOWN_SCRATCH));
});
