import { existsSync, readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as StartServer from "next/dist/server/lib/start-server";
import { UserError } from "@/lib/node/system/errors";
import { INSTALLED } from "./installation";
import { loadRouteNames } from "./route-names";

export type RequestHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const MANIFEST = join(INSTALLED.app, ".next", "required-server-files.json");

/** The pages and routes that the server hosts. */
export interface WebApp {
  /** The pattern of a request's route, for the log and the metrics. */
  routeOf(target: string): string;
  load(hostname: string, port: number, localUrl: string): Promise<RequestHandler>;
}

export function builtApp(): WebApp {
  if (!existsSync(MANIFEST))
    throw new UserError("The console has not been built. Run `npm run build` first.");
  return { routeOf: loadRouteNames(), load: loadNextApp };
}

/**
 * Loads Next's standalone output into this process. Its own server.js is not used, because that
 * changes the working folder, takes over signals, and cannot share our one embedded connection.
 */
async function loadNextApp(hostname: string, port: number, localUrl: string): Promise<RequestHandler> {
  const { config } = JSON.parse(readFileSync(MANIFEST, "utf8")) as { config: unknown };
  Object.assign(process.env, {
    NODE_ENV: "production",
    NEXT_TELEMETRY_DISABLED: "1",
    // Where Next fetches the page that an action redirects to. It would not trust a private certificate.
    __NEXT_PRIVATE_ORIGIN: localUrl,
    __NEXT_PRIVATE_STANDALONE_CONFIG: JSON.stringify(config),
  });
  const requireFromApp = createRequire(join(INSTALLED.app, "server.js"));
  requireFromApp("next");
  const { getRequestHandlers } = requireFromApp("next/dist/server/lib/start-server") as typeof StartServer;

  // Next prints how long its config took to load, and no option turns that off.
  const { log } = console;
  console.log = () => undefined;
  try {
    return (
      await getRequestHandlers({
        dir: INSTALLED.app,
        hostname,
        port,
        isDev: false,
        onDevServerCleanup: undefined,
      })
    ).requestHandler;
  } finally {
    console.log = log;
  }
}
