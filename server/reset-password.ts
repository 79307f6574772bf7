import { resolve } from "node:path";
import { z } from "zod";
import { databaseOn } from "@/db/client";
import { issuePasswordLink } from "@/lib/console/access/users/issue-link";
import { listUsers, userListSchema } from "@/lib/console/access/users/list";
import { type PasswordLink, passwordLinkSchema } from "@/lib/console/access/users/password-link";
import type { User } from "@/lib/console/access/users/user";
import { COMMAND_LINE_ACTOR } from "@/lib/console/base/roles";
import { UserError } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import { lastUrl } from "./collector-config";
import { openDatabase, requireDatabase } from "./database";
import { readEnvironment } from "./environment";
import { type Door, findDoor } from "./running-console";

const DEFAULT_URL = "http://127.0.0.1:3000";
const API_TIMEOUT_MS = 30_000;

/** Prints a one-time link, alone on stdout. No password passes through a shell's history. */
export async function resetPassword(email: string, options: { dataDir?: string }): Promise<void> {
  const { databaseUrl, publicOrigin } = readEnvironment(process.env);
  const dataDir = resolve(options.dataDir ?? ownFolders().data);
  const door = databaseUrl ? undefined : findDoor(dataDir);
  const origin = publicOrigin ?? lastUrl(dataDir) ?? DEFAULT_URL;

  const fromConsole = door && (await throughConsole(door, email));
  const { user, link, expires_at } =
    fromConsole ?? (await throughDatabase(databaseUrl, dataDir, origin, email));
  const how = fromConsole || databaseUrl ? "Open this link" : "Start the console, then open this link";
  process.stderr.write(
    `${how} to choose a password for ${user.email}. It works once, until ${expires_at}.\n`,
  );
  process.stdout.write(`${link}\n`);
}

/** Undefined when the console that left the door is gone. */
async function throughConsole({ url, token }: Door, email: string): Promise<PasswordLink | undefined> {
  const call = (method: string, path: string): Promise<Response> =>
    fetch(`${url}/api/senate/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(API_TIMEOUT_MS),
    });
  const listing = await call("GET", "users")
    .then((reply) => reply.json())
    .catch(() => undefined);
  const users = userListSchema.safeParse(listing).data?.users;
  if (!users) return undefined;

  const reply = await call("POST", `users/${encodeURIComponent(pickUser(users, email).id)}/password-link`);
  if (reply.ok) return passwordLinkSchema.parse(await reply.json());
  throw new UserError(z.object({ detail: z.string() }).parse(await reply.json()).detail);
}

async function throughDatabase(
  databaseUrl: string | undefined,
  dataDir: string,
  origin: string,
  email: string,
): Promise<PasswordLink> {
  requireDatabase(databaseUrl, dataDir);
  // A database that is lost fails the query that is waiting on it, which is report enough.
  const database = await openDatabase(databaseUrl, dataDir, () => undefined);
  try {
    const ctx = { db: databaseOn(database.pool), actor: COMMAND_LINE_ACTOR };
    return await issuePasswordLink(ctx, pickUser((await listUsers(ctx)).users, email).id, origin);
  } finally {
    await database.close();
  }
}

function pickUser(users: User[], email: string): User {
  const user = users.find((other) => other.email === email.trim().toLowerCase());
  if (user) return user;
  const admins = users.filter(({ role, status }) => role === "admin" && status !== "disabled");
  const hint =
    admins.length > 0
      ? `The admins are: ${admins.map((admin) => admin.email).join(", ")}.`
      : "There is no admin yet: `serve` prints a link that creates one.";
  throw new UserError(`No user has the address ${email}. ${hint}`);
}
