import type { BuildOptions } from "esbuild";

/** Everything is bundled except the packages that load a binary from their own folder. */
export const FOR_NODE = {
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["koffi", "pg-native", "@electric-sql/*"],
  logLevel: "warning",
} satisfies BuildOptions;

/** For the bundles whose size is start-up time. */
export const DEFERRED = {
  alias: { re2js: "./collectors/addons/scan/deferred-re2.ts" },
} satisfies BuildOptions;
