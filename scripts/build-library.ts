import { writeFileSync } from "node:fs";
import { generateDtsBundle } from "dts-bundle-generator";
import { build } from "esbuild";
import { DEFERRED, FOR_NODE } from "./build-options";

const ENTRY = "collectors/library/index.ts";

// One CommonJS file serves `import` and `require` alike, so a process never holds two copies of a class.
await build({
  ...FOR_NODE,
  ...DEFERRED,
  entryPoints: [ENTRY],
  outfile: "dist/library.js",
  format: "cjs",
  define: { DIST_FOLDER: "__dirname" },
});

const declarations = generateDtsBundle(
  [{ filePath: ENTRY, output: { noBanner: true, exportReferencedTypes: false } }],
  { preferredConfigPath: "collectors/library/tsconfig.json" },
);
writeFileSync("dist/library.d.ts", declarations.join(""));
