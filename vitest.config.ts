import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

function project(name: string, include: string[]): TestProjectInlineConfiguration {
  return { extends: true, test: { name, include } };
}

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
  test: {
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
      project("collector", ["tests/collector/**/*.test.ts"]),
      // These two only ever run inside a network namespace of their own.
      project("everyday", ["tests/everyday/**/*.test.ts"]),
      project("network", ["tests/network/**/*.test.ts"]),
    ],
  },
});
