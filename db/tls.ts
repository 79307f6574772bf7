// node-postgres gives `sslmode` meanings of its own. These are libpq's, so that a URL means what it means to psql.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import type { PoolConfig } from "pg";

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const SUPPORTED = ["sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "sslcrl"];
/** Of libpq's other settings for security, the values that ask for nothing more than is done here. */
const HARMLESS = /^(ssl=true|sslnegotiation=postgres|(channel_binding|gssencmode)=(prefer|disable))$/;

/** A file that the URL names must exist. libpq's default for it need not. */
function readFile(setting: string, named: string | undefined, usualName: string): Buffer | undefined {
  const file = named ?? join(homedir(), ".postgresql", usualName);
  if (existsSync(file)) return readFileSync(file);
  if (named) throw new Error(`its ${setting}, ${named}, does not exist`);
  return undefined;
}

/** The ways to connect, in the order in which to try them. Throws for a setting that cannot be honoured. */
export function connectionsFor(url: string, env: NodeJS.ProcessEnv = process.env): PoolConfig[] {
  const [base = "", query] = url.split(/\?(.*)/s);
  const parameters = new URLSearchParams(query);
  const ours = [...parameters.keys()].filter((name) => /^(ssl|channel_binding$|gssencmode$)/.test(name));
  const given = Object.fromEntries(parameters);
  const unknown = ours.find((name) => !SUPPORTED.includes(name) && !HARMLESS.test(`${name}=${given[name]}`));
  if (unknown) throw new Error(`its ${unknown}=${given[unknown]} is not supported`);
  const setting = (name: string): string | undefined =>
    given[name] || env[`PG${name.toUpperCase()}`] || undefined;
  for (const name of ours) parameters.delete(name);
  const connectionString = parameters.size > 0 ? `${base}?${parameters}` : base;

  const usesSystem = setting("sslrootcert") === "system";
  const mode =
    setting("sslmode") ?? (usesSystem ? "verify-full" : given.ssl === "true" ? "require" : "prefer");
  if (!MODES.includes(mode))
    throw new Error(`its sslmode is ${mode}, and must be one of ${MODES.join(", ")}`);
  if (usesSystem && mode !== "verify-full") throw new Error("sslrootcert=system needs sslmode=verify-full");
  const written = /^[^/]*\/\/(?:[^/]*@)?(?:\[([^\]]*)\]|([^:/]*))/.exec(base)?.slice(1).join("") ?? "";
  const host = given.host || decodeURIComponent(written) || env.PGHOST || "localhost";
  const plain = { connectionString, ssl: false };
  if (mode === "disable" || host.startsWith("/")) return [plain];

  const ca = usesSystem ? undefined : readFile("sslrootcert", setting("sslrootcert"), "root.crt");
  if (mode.startsWith("verify") && !ca && !usesSystem)
    throw new Error(`sslmode=${mode} needs sslrootcert: the authority's file, or system for the public ones`);
  const ssl: ConnectionOptions = {
    host,
    ca,
    crl: readFile("sslcrl", setting("sslcrl"), "root.crl"),
    cert: readFile("sslcert", setting("sslcert"), "postgresql.crt"),
    key: readFile("sslkey", setting("sslkey"), "postgresql.key"),
    passphrase: given.sslpassword,
    // Given an authority, libpq checks the chain in every mode.
    rejectUnauthorized: usesSystem || ca !== undefined,
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
  const secure = { connectionString, ssl };
  return mode === "prefer" ? [secure, plain] : mode === "allow" ? [plain, secure] : [secure];
}
