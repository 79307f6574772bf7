import { readFileSync } from "node:fs";
import { join } from "node:path";
import { INSTALLED } from "./installation";

type Routes = { page: string; regex: string }[];

/** Returns a function that maps a request's URL to one of the build's route patterns, or to "other". */
export function loadRouteNames(): (target: string) => string {
  const file = join(INSTALLED.app, ".next", "routes-manifest.json");
  const manifest = JSON.parse(readFileSync(file, "utf8")) as { staticRoutes: Routes; dynamicRoutes: Routes };
  const routes = [
    { page: "/_next/static", regex: "^/_next/static/" },
    ...manifest.staticRoutes,
    ...manifest.dynamicRoutes.filter(({ page }) => !page.includes("...unknown")),
  ].map(({ page, regex }) => ({ name: page.replace(/\[(\w+)\]/g, "{$1}"), pattern: new RegExp(regex) }));
  return (target) => {
    const path = target.replace(/\?.*/s, "");
    return routes.find(({ pattern }) => pattern.test(path))?.name ?? "other";
  };
}
