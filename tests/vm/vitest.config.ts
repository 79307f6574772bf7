import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// `npm run test:vm` boots the guest that these tests need. They share it, one at a time,
// but for the power cuts, which boot their own.
export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL("../..", import.meta.url)) } },
  test: {
    projects: [
      { extends: true, test: { name: "kernel", include: ["tests/vm/*.test.ts"] } },
      { extends: true, test: { name: "compose", include: ["tests/vm/compose/*.test.ts"] } },
    ],
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
