import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";

const TESTS = ["**/*.test.ts", "**/*.test.tsx", "tests/**", "e2e/**"];

/** The parts of lib/ that do no I/O, so the collector and the browser can both load them. */
const PURE = ["policy", "events", "evidence", "text"];
const libExcept = (...names) => `^@/lib/(?!(${names.join("|")})/)`;
const IMPURE_LIB = libExcept(...PURE);
/** The reader of imports uses Node, but no database, so the command shares it with the console. */
const CONSOLE_LIB = libExcept(...PURE, "imports");

const folders = (...names) => `^@/(${names.join("|")})(/|$)`;
const DATABASE = "^(pg|drizzle-orm)(/|$)";

function layer(files, message, ...forbidden) {
  const patterns = [
    { regex: "^(\\.\\./)+(app|components|lib|db|server|collectors)/", message: "Import through @/." },
    ...forbidden.map((regex) => ({ regex, message, allowTypeImports: true })),
  ];
  return {
    files,
    ignores: TESTS,
    rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] },
  };
}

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
  layer(["app/**"], "Routes and pages call a verb in lib/.", folders("db", "collectors", "server"), DATABASE),
  layer(
    ["components/**"],
    "Components use only the pure parts of lib/.",
    folders("db", "collectors", "server", "app"),
    IMPURE_LIB,
  ),
  layer(["lib/**"], "lib/ depends only on db/.", folders("app", "components", "collectors", "server")),
  layer(
    PURE.map((name) => `lib/${name}/**`),
    "This part of lib/ is pure.",
    folders("app", "components", "collectors", "server", "db"),
    IMPURE_LIB,
    DATABASE,
    "^node:(?!crypto$)",
  ),
  layer(
    ["lib/imports/**"],
    "The command loads lib/imports/ too.",
    folders("app", "components", "collectors", "server", "db"),
    CONSOLE_LIB,
    DATABASE,
  ),
  layer(
    ["db/**"],
    "db/ depends on nothing above it.",
    folders("app", "components", "collectors", "server", "lib"),
  ),
  layer(
    ["collectors/**"],
    "The collector uses only the pure parts of lib/, and lib/imports/.",
    folders("app", "components", "db", "server"),
    CONSOLE_LIB,
    DATABASE,
  ),
);
