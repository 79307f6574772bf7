import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const ANY_ID = "00000000-0000-4000-8000-000000000000";
export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/** One way into the console. */
export interface EntryPoint {
  /** `POST /api/senate/tokens`, `page /sign-in` or `action signInAction`. */
  name: string;
  /** The roles that its code names, of which a caller needs one. Empty when it names none. */
  roles: string[];
  method: string;
  path: string;
  actionId?: string;
}

const appFiles = (pattern: RegExp) =>
  readdirSync(join(ROOT, "app"), { recursive: true, encoding: "utf8" }).filter((file) => pattern.test(file));
const patternOf = (file: string) => join("/", dirname(file)).replace(/\/\([^/]+\)/g, "") || "/";
const exampleOf = (pattern: string) => pattern.replace(/\[+[^\]]+\]+/g, ANY_ID);

/** The role in the first `pageContext("ROLE", …)` or `requireRole(actor, "ROLE")` of this source. */
function statedRoles(source: string) {
  return /\b(?:pageContext\(|requireRole\([\w.]+,)\s*"(\w+)"/.exec(source)?.slice(1) ?? [];
}

/** A handler's rule is the contract that `operation` gave it. One without a contract must refuse everyone. */
export async function findRoutes() {
  const operations: EntryPoint[] = [];
  const unstated: EntryPoint[] = [];
  for (const file of appFiles(/(^|\/)route\.[jt]sx?$/)) {
    const handlers = await import(join(ROOT, "app", file));
    for (const method of "HEAD" in handlers ? [...METHODS, "HEAD"] : METHODS) {
      const access = handlers[method]?.contract?.access;
      const pattern = patternOf(file);
      const roles = Array.isArray(access) ? access : [];
      (access ? operations : unstated).push({
        name: `${method} ${pattern}`,
        roles,
        method,
        path: exampleOf(pattern),
      });
    }
  }
  return { operations, unstated };
}

export function findPages(): EntryPoint[] {
  return appFiles(/(^|\/)page\.[jt]sx?$/).map((file) => ({
    name: `page ${patternOf(file)}`,
    roles: statedRoles(readFileSync(join(ROOT, "app", file), "utf8")),
    method: "GET",
    path: exampleOf(patternOf(file)),
  }));
}

/** From the build's own manifest, so an action is found wherever it was declared. */
export function findActions(): EntryPoint[] {
  const manifest = join(ROOT, "dist/console/.next/server/server-reference-manifest.json");
  const { node } = JSON.parse(readFileSync(manifest, "utf8"));
  return Object.entries<any>(node).map(([actionId, { exportedName, filename, workers }]) => ({
    name: `action ${exportedName}`,
    roles: statedRoles(readFileSync(join(ROOT, filename), "utf8")),
    method: "POST",
    path: exampleOf(patternOf(Object.keys(workers)[0]!.replace(/^app\//, ""))),
    actionId,
  }));
}
