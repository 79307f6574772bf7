import { expect, test } from "vitest";
import { plainContext } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { resolvePolicy } from "@/lib/policy/resolve";
import { judgeConnection } from "./connection-rules";

const PUBLIC = "93.184.216.34";
const NAMED = { allowed_domains: ["*.packages.test"] };

test.each([
  ["no host is allowed", {}, PUBLIC, 443, {}, "high"],
  ["it has not succeeded", {}, PUBLIC, 443, { succeeded: false }, "medium"],
  ["it is a dry run", {}, PUBLIC, 443, { enforcing: false }, "medium"],
  ["the address is allowed", { allowed_addresses: [PUBLIC] }, PUBLIC, 22, {}, "allowed"],
  ["an allowed name could be behind it", NAMED, PUBLIC, 443, {}, "medium, needs a name"],
  ["no name is allowed on that port", NAMED, PUBLIC, 22, {}, "high"],
  ["no name may lead to a private address", NAMED, "10.0.0.7", 443, {}, "high"],
  [
    "no name may lead to a blocked address",
    { ...NAMED, blocked_addresses: [PUBLIC] },
    PUBLIC,
    443,
    {},
    "high",
  ],
  ["it is a lookup, and names are allowed", NAMED, "10.0.0.2", 53, { toNameServer: true }, "allowed"],
  ["it is a lookup, and none is", {}, "10.0.0.2", 53, { toNameServer: true }, "medium"],
])("a connection, when %s", (_name, network, address, port, facts, expected) => {
  const evaluator = new Evaluator(resolvePolicy({ version: 1, network }), plainContext("/home/u", "/job"));
  const { enforcing, ...seen } = { enforcing: true, succeeded: true, toNameServer: false, ...facts };
  const attempt = { kind: "net_connect", protocol: "tcp", address, port } as const;
  const { allowed, severity, needsName } = judgeConnection(evaluator, { attempt, ...seen }, enforcing);
  expect(allowed ? "allowed" : severity + (needsName ? ", needs a name" : "")).toBe(expected);
});
