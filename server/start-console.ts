import { resolve } from "node:path";
import { databaseOn } from "@/db/client";
import type { OpenDatabase } from "@/db/embedded/start";
import { storedSessionSecret } from "@/lib/console/access/auth/session-secret";
import { issueSetupToken } from "@/lib/console/access/auth/setup-link";
import { hashSecret } from "@/lib/console/access/tokens/secret";
import { DatabaseDisk } from "@/lib/console/base/disk";
import { type BackgroundWork, startBackgroundWork } from "@/lib/console/base/job-runner";
import { type Actor, COMMAND_LINE_ACTOR, ENVIRONMENT_ACTOR } from "@/lib/console/base/roles";
import { provideRuntime } from "@/lib/console/base/runtime";
import { JOBS } from "@/lib/console/operations/background-jobs";
import type { UserError } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import { type BackupSocket, offerBackups } from "./backup-socket";
import { leaveCollectorConfig } from "./collector-config";
import { makeDataFolder, openDatabase } from "./database";
import { readEnvironment } from "./environment";
import { listen } from "./listener";
import { builtApp, type WebApp } from "./next-app";
import { openDoor } from "./running-console";
import { loadSealKeys } from "./seal-keys";
import { webhookConnector } from "./webhook-connection";

export interface ConsoleOptions {
  /** 0 lets the system choose. */
  port?: number;
  host?: string;
  dataDir?: string;
  env?: NodeJS.ProcessEnv;
  /** Default: the production build. */
  app?: WebApp;
}

export interface RunningConsole {
  /** Where a browser on this machine reaches the console. */
  url: string;
  /** Where this machine's programs reach it. With TLS it differs, being plain HTTP. */
  localUrl: string;
  /** The one-time link that creates the first admin, until there is one. */
  setupUrl: string | undefined;
  dataDir: string;
  /** What the person who started it should know. */
  notices: string[];
  /** Resolves with the reason if the console can no longer work. */
  failed: Promise<UserError>;
  stop(): Promise<void>;
}

/** Migrates the database and serves the console. A process can host one console. */
export async function startConsole(options: ConsoleOptions = {}): Promise<RunningConsole> {
  const { port = 3000, host = "127.0.0.1", env = process.env } = options;
  const environment = readEnvironment(env);
  const { databaseUrl, publicOrigin, adminToken, sessionSecret, oidc, rateLimit } = environment;
  const folders = ownFolders(env);
  const dataDir = resolve(options.dataDir ?? folders.data);
  const app = options.app ?? builtApp();
  // Losing the log's reader is no reason to stop taking events.
  process.stderr.on("error", () => undefined);

  // The port comes first, because it is the commonest failure and the quickest to find.
  const listener = await listen(host, port, environment, app);
  let database: OpenDatabase | undefined;
  let door: ReturnType<typeof openDoor> | undefined;
  let backups: BackupSocket | undefined;
  let background: BackgroundWork | undefined;
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopping ??= Promise.all([backups?.close(), background?.stop(), listener.close()]).then(() => {
      door?.close();
      return database?.close();
    }));

  try {
    if (!databaseUrl) makeDataFolder(dataDir);
    let fail: (error: UserError) => void;
    const failed = new Promise<UserError>((resolve) => (fail = resolve));
    const disk = new DatabaseDisk(databaseUrl ? undefined : dataDir);
    database = await openDatabase(databaseUrl, dataDir, (error) => fail(error), disk);

    const db = databaseOn(database.pool);
    const origin = publicOrigin ?? listener.url;
    backups = databaseUrl ? undefined : await offerBackups(database.pool);
    door = backups && openDoor(dataDir, listener.localUrl, backups.path);
    const fixedTokens = new Map<string, Actor>();
    if (adminToken) fixedTokens.set(hashSecret(adminToken), ENVIRONMENT_ACTOR);
    if (door) fixedTokens.set(hashSecret(door.token), COMMAND_LINE_ACTOR);
    const sealing = loadSealKeys(environment.sealKeyFile, folders.config);
    provideRuntime({
      pool: database.pool,
      disk,
      origin,
      sessionSecret: sessionSecret ?? (await storedSessionSecret(db)),
      fixedTokens,
      oidc,
      rateLimit,
      sealKeys: sealing.keys,
      webhookOutlet: environment.sendsWebhooks ? { origin, connect: webhookConnector(env) } : undefined,
    });
    const setupToken = await issueSetupToken(db);
    const configNotice = await leaveCollectorConfig({
      db,
      url: listener.localUrl,
      dataDir,
      configDir: folders.config,
    });
    listener.open(await app.load(host, listener.port, listener.localUrl));
    background = startBackgroundWork(db, JOBS);

    const embeddedNotice = `The embedded database is in ${dataDir}.`;
    return {
      url: listener.url,
      localUrl: listener.localUrl,
      setupUrl: setupToken && `${origin}/setup?token=${setupToken}`,
      dataDir,
      notices: [
        ...(databaseUrl ? [] : [embeddedNotice]),
        ...[configNotice, sealing.notice].flatMap((notice) => notice ?? []),
        ...listener.notices,
      ],
      failed,
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
