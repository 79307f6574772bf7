/// <reference types="next" />
import { buildDocument } from "@/lib/console/http/openapi/build";
import type { ApiDocument } from "@/lib/console/http/openapi/types";
import type { Operation } from "@/lib/console/http/route";

// The bundler lists the files, so a new route needs no entry anywhere.
const ROUTE_FILES = import.meta.glob<Record<string, Operation>>("./**/route.ts");

async function describeRoutes(): Promise<ApiDocument> {
  const routes = Object.entries(ROUTE_FILES).map(async ([file, load]) => ({
    pattern: `/api${file.slice(".".length, -"/route.ts".length)}`,
    handlers: await load(),
  }));
  return buildDocument(await Promise.all(routes));
}

let described: Promise<ApiDocument> | undefined;

export function apiDocument(): Promise<ApiDocument> {
  return (described ??= describeRoutes());
}
