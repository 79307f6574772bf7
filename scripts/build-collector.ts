import { chmodSync, rmSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";

rmSync("dist/chunks", { recursive: true, force: true });

const common: BuildOptions = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["koffi", "pg-native", "@electric-sql/*"],
  logLevel: "warning",
};

// Every run starts both of these, and Node loads one CommonJS file faster than any ES module.
await build({
  ...common,
  entryPoints: { gate: "collectors/gate/worker.ts", launcher: "collectors/launcher/main.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
});

// Splitting keeps what a command imports lazily out of every other command's start-up.
await build({
  ...common,
  entryPoints: { cli: "collectors/cli/main.ts", "embedded-database": "db/embedded/child.ts" },
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  format: "esm",
  banner: {
    js: [
      "#!/usr/bin/env node",
      'import { createRequire as createBundleRequire } from "node:module";',
      "const require = createBundleRequire(import.meta.url);",
    ].join("\n"),
  },
});
chmodSync("dist/cli.js", 0o755);
