import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { URL } from "node:url";
import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";
import { layers } from "./scripts/lint/layers.js";

const TESTS = ["**/*.test.ts", "**/*.test.tsx", "tests/**", "e2e/**"];
// ESLint drops its cache when a plugin's version changes, so the rule's text serves as its version.
const version = createHash("sha256")
  .update(readFileSync(new URL("scripts/lint/layers.js", import.meta.url)))
  .digest("hex");

export default defineConfig(
  globalIgnores(["dist/", ".next/", "next-env.d.ts", "test-results/", "playwright-report/"]),
  js.configs.recommended,
  tseslint.configs.strict,
  { files: ["**/*.tsx"], extends: [reactHooks.configs.flat.recommended] },
  {
    files: ["**/*.ts", "**/*.tsx"],
    ignores: TESTS,
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  {
    files: TESTS,
    rules: {
      "@typescript-eslint/no-explicit-any": "off",
      "@typescript-eslint/no-non-null-assertion": "off",
    },
  },
  {
    // Jobs that the tests run, written as users write theirs.
    files: ["tests/programs/**"],
    rules: {
      "no-undef": "off",
      "@typescript-eslint/no-require-imports": "off",
      "@typescript-eslint/no-unused-vars": "off",
    },
  },
  {
    files: ["{app,collectors,components,db,lib,server}/**/*.{ts,tsx}"],
    ignores: TESTS,
    plugins: { local: { meta: { name: "local", version }, rules: { layers } } },
    rules: { "local/layers": "error" },
  },
);
