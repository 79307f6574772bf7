import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { configDefaults, defineConfig, type TestProjectInlineConfiguration } from "vitest/config";
import { LEFT_OUT } from "./scripts/test/long.ts";

function project(name: string, include: string[], globalSetup?: string): TestProjectInlineConfiguration {
  return { extends: true, test: { name, include, globalSetup } };
}

/** Refuses to start outside a network namespace with loopback alone, which scripts/test/own-network.sh makes. */
const ONLY_LOOPBACK = "tests/support/namespace.ts";
/** Where `npm test` wants the results for its summary. */
const report = process.env.TEST_REPORT;

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
  test: {
    ...(report && {
      reporters: ["default", "json"],
      outputFile: report,
      exclude: [...configDefaults.exclude, ...LEFT_OUT],
    }),
    // Generous, because no test measures speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // A detached sender would outlive its test. The tests of the sender turn it on.
    env: { SANDBOX_AUDIT_SENDER: "off" },
    // Most tests spend their time waiting for other processes.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      project("unit", [
        "{lib,collectors,components,server,db,scripts}/**/*.test.{ts,tsx}",
        "tests/docs/**/*.test.ts",
      ]),
      project("console", ["tests/console/**/*.test.ts"]),
      project("citus", ["tests/citus/**/*.test.ts"], "tests/support/citus.ts"),
      project("collector", ["tests/collector/**/*.test.ts"]),
      project("everyday", ["tests/everyday/**/*.test.ts"], ONLY_LOOPBACK),
      project("agents", ["tests/agents/**/*.test.ts"], ONLY_LOOPBACK),
      project("network", ["tests/network/**/*.test.ts"], ONLY_LOOPBACK),
    ],
  },
});
