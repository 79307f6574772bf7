import { defineConfig } from "vitest/config";

// `npm run test:vm` boots the guest that these tests need. They share it, one at a time.
export default defineConfig({
  test: {
    include: ["tests/vm/**/*.test.ts"],
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
