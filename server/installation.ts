import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

// This module runs from server/ in a checkout, and from somewhere under dist/ once bundled.
function findPackageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, "drizzle")) || folder === dirname(folder);
  return isRoot ? folder : findPackageRoot(dirname(folder));
}

const root = findPackageRoot(dirname(fileURLToPath(import.meta.url)));

export const INSTALLED = {
  app: join(root, "dist", "console"),
  embeddedDatabase: join(root, "dist", "embedded-database.mjs"),
  cli: join(root, "dist", "cli.js"),
  examples: join(root, "examples"),
  migrations: join(root, "drizzle"),
};
