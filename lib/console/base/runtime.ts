import type { Socket } from "node:net";
import type { Pool } from "pg";
import { databaseOn, type Database } from "@/db/client";
import type { DatabaseDisk } from "./disk";
import { AppError } from "./errors";
import type { Actor } from "./roles";
import type { SealKeys } from "./seal-keys";

export interface OidcSettings {
  /** What the sign-in button calls the provider. */
  name: string;
  issuer: string;
  clientId: string;
  clientSecret: string | undefined;
}

/** What `serve` hands to the Next.js app that it hosts. */
export interface Runtime {
  pool: Pool;
  disk: DatabaseDisk;
  /** The origin that people use: the public one when set, else the listening address. */
  origin: string;
  sessionSecret: string;
  /** Admins whose tokens are not in the database, by the hash of the token. */
  fixedTokens: ReadonlyMap<string, Actor>;
  oidc: OidcSettings | undefined;
  /** Requests a second for each token. 0 is no limit. */
  rateLimit: number;
  sealKeys: SealKeys;
  /** Undefined when this replica sends no webhooks. */
  webhookOutlet: Outlet | undefined;
}

// The server and the app are separate bundles in one process, so a module variable would not be shared.
const shared = globalThis as { sandboxAuditRuntime?: Runtime };

export function provideRuntime(runtime: Runtime): void {
  shared.sandboxAuditRuntime = runtime;
}

export function runtime(): Runtime {
  if (shared.sandboxAuditRuntime) return shared.sandboxAuditRuntime;
  throw new AppError("unavailable", "The console has no database. Start it with `sandbox-audit serve`.");
}

/** Undefined until the console has started. */
export const databaseDisk = (): DatabaseDisk | undefined => shared.sandboxAuditRuntime?.disk;

export function database(): Database {
  return databaseOn(runtime().pool);
}

/** Opens a connection that is ready for HTTP, or fails with the cause. The signal also ends the open connection. */
export type Connect = (destination: Destination, signal: AbortSignal) => Promise<Socket>;

/** What sending needs of the console that hosts it. */
export interface Outlet {
  /** Where links lead. */
  origin: string;
  connect: Connect;
  timeoutMs?: number;
}

export interface Destination {
  url: URL;
  allowInternal: boolean;
}
