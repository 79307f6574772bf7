import { chmodSync, cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { build, type BuildOptions } from "esbuild";
import { OPTIONAL_PARTS } from "@/collectors/cli/optional-parts";
import { NODE_HOOK, PYTHON_FOLDER } from "@/collectors/sandbox/hooks/protocol";
import { bundleScript, bytecodeFile } from "@/collectors/entries/load-bundle";
import { WASM_FILES } from "@/collectors/addons/scan/parsers";
import { DEFERRED, FOR_NODE } from "./build-options";

for (const folder of ["dist/chunks", "dist/bundles", "dist/hooks", "dist/scan"])
  rmSync(folder, { recursive: true, force: true });

// What Node is pointed at. It starts CommonJS faster than an ES module.
await build({
  ...FOR_NODE,
  entryPoints: ["collectors/entries/*.ts"],
  outdir: "dist",
  format: "cjs",
  banner: { js: "#!/usr/bin/env node" },
});
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
writeFileSync("dist/empty", "");
chmodSync("dist/cli.js", 0o755);

// What --runtime-hooks loads into a job, whose Node may be older than ours.
await build({
  ...FOR_NODE,
  entryPoints: ["collectors/sandbox/hooks/node/main.ts"],
  outfile: join("dist/hooks", NODE_HOOK),
  format: "cjs",
  target: "node16",
});
// Ends Node's search for one, which would otherwise be recorded as the job's.
writeFileSync("dist/hooks/package.json", "{}\n");
cpSync("collectors/sandbox/hooks/python", join("dist/hooks", PYTHON_FOLDER), {
  recursive: true,
  filter: (path) => !path.endsWith("__pycache__"),
});

// What a scan loads. Of the grammars' packages, which also hold native code, only the WebAssembly is taken.
await build({
  ...FOR_NODE,
  entryPoints: ["collectors/addons/scan/scanner.ts"],
  outdir: "dist/scan",
  format: "cjs",
  // Its ES module needs import.meta.
  alias: { "web-tree-sitter": "./node_modules/web-tree-sitter/web-tree-sitter.cjs" },
});
for (const file of Object.values(WASM_FILES))
  cpSync(join("node_modules", file), join("dist/scan", basename(file)));

// What every run loads. Each is one file, so nothing is read from disk once a job could have changed it.
const EVERY_RUN = {
  ...FOR_NODE,
  alias: { ...DEFERRED.alias, koffi: "./collectors/linux/quick-koffi.ts" },
  outdir: "dist/bundles",
  format: "cjs",
  minifyWhitespace: true,
  minifySyntax: true,
  supported: { "dynamic-import": false },
  define: { DIST_FOLDER: "__dirname", REQUIRE_UNBUNDLED: "requireUnbundled" },
  banner: { js: '"use strict"; const requireUnbundled = require;' },
} satisfies BuildOptions;
await build({
  ...EVERY_RUN,
  entryPoints: {
    "full-run": "collectors/cli/run-only.ts",
    gate: "collectors/sandbox/gate/worker.ts",
    guard: "collectors/backends/sensors/guard-main.ts",
    inside: "collectors/backends/container/inside/main.ts",
    launcher: "collectors/sandbox/launcher/main.ts",
  },
});
await build({
  ...EVERY_RUN,
  entryPoints: { run: "collectors/cli/run-only.ts" },
  plugins: [
    {
      name: "without-optional-parts",
      setup: (bundler) =>
        bundler.onResolve(
          { filter: new RegExp(`/(${Object.keys(OPTIONAL_PARTS).join("|")})$`) },
          ({ kind }) => (kind === "dynamic-import" ? { external: true } : undefined),
        ),
    },
  ],
});
for (const name of readdirSync("dist/bundles")) {
  // Relative, because bytecode keeps the name for its stack traces.
  const file = join("dist/bundles", name);
  // Compiles every function now. The flag is put back because bytecode is only accepted under the same flags.
  setFlagsFromString("--no-lazy");
  const script = bundleScript(file);
  setFlagsFromString("--lazy");
  writeFileSync(bytecodeFile(file), script.createCachedData());
}

// Every other command. Splitting keeps what one imports lazily out of the others' start-up.
await build({
  ...FOR_NODE,
  entryPoints: { main: "collectors/cli/main.ts", "embedded-database": "db/embedded/child.ts" },
  outdir: "dist",
  outExtension: { ".js": ".mjs" },
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  format: "esm",
  define: { DIST_FOLDER: "bundleFolder" },
  banner: {
    js: [
      'import { createRequire as createBundleRequire } from "node:module";',
      "const require = createBundleRequire(import.meta.url);",
      'const bundleFolder = require("node:url").fileURLToPath(new URL(".", import.meta.url)).replace(/chunks.$/, "");',
    ].join("\n"),
  },
});
