import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist/chunks", { recursive: true, force: true });

// Splitting keeps what a command imports lazily out of every other command's start-up.
await build({
  entryPoints: { cli: "collectors/cli/main.ts", "embedded-database": "db/embedded/child.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: ["koffi", "pg-native", "@electric-sql/*"],
  banner: {
    js: [
      "#!/usr/bin/env node",
      'import { createRequire as createBundleRequire } from "node:module";',
      "const require = createBundleRequire(import.meta.url);",
    ].join("\n"),
  },
  logLevel: "warning",
});
chmodSync("dist/cli.js", 0o755);
