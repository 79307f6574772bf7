import { readFileSync } from "node:fs";

/** Stops a network test that was started outside a network namespace of its own. */
export function assertOnlyLoopback(): void {
  // Unlike os.networkInterfaces(), this also lists interfaces that are down or have no address.
  const rows = readFileSync("/proc/self/net/dev", "utf8").trim().split("\n").slice(2);
  const others = rows.map((row) => row.split(":")[0]!.trim()).filter((name) => !ALWAYS_PRESENT.has(name));
  if (others.length > 0) {
    throw new Error(
      `Network tests need a namespace with only loopback, but found ${others.join(", ")}. Use npm test.`,
    );
  }
}

/** Vitest calls this before the `network` and `everyday` projects. */
export const setup = assertOnlyLoopback;

/** Loaded tunnel modules put an unconfigured device of theirs into every new namespace. */
const ALWAYS_PRESENT = new Set([
  "lo",
  "sit0",
  "tunl0",
  "ip6tnl0",
  "gre0",
  "gretap0",
  "erspan0",
  "ip6gre0",
  "ip_vti0",
  "ip6_vti0",
]);
