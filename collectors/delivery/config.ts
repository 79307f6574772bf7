import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { codeOf, messageOf, orUndefined, UserError } from "@/lib/node/system/errors";
import { ownFolders, SYSTEM_CONFIG_FOLDER, xdgFolders } from "@/lib/node/system/folders";
import { formatSize, parseSize } from "@/lib/text/sizes";
import { readAuthority, type Authority } from "./authority";

export interface ConsoleConfig {
  /** With no trailing slash. */
  url: string;
  token: string;
  /** Where a console on this machine keeps its data, which jobs must not read. */
  dataDir?: string;
  /** Trusted instead of the public authorities. */
  authority?: Authority;
  spoolMaxBytes?: number;
}

const FILE_NAME = "config.json";
const DEFAULT_SPOOL_BYTES = 2 ** 30;
const MIN_SPOOL_BYTES = 2 ** 20;

export function spoolCapOf(config: Pick<ConsoleConfig, "spoolMaxBytes"> | undefined): number {
  return config?.spoolMaxBytes ?? DEFAULT_SPOOL_BYTES;
}

/** The console to report to: from the environment, else the user's config, else the system's. */
export function readConsoleConfig(
  env: NodeJS.ProcessEnv = process.env,
  systemFolder = SYSTEM_CONFIG_FOLDER,
): ConsoleConfig | undefined {
  const config = findConsole(env, systemFolder);
  if (!config) return undefined;
  const files = readableConfigFiles([ownFolders(env).config, systemFolder]);

  const cap = findSetting(env, "SANDBOX_AUDIT_SPOOL_MAX", "spool_max", files);
  if (cap) config.spoolMaxBytes = parseSpoolCap(cap);

  // Like a token, a stored authority holds only for the console that it was stored for.
  const own = files.filter(
    ({ stored }) => orUndefined(() => parseConsoleUrl(stored.url, "url")) === config.url,
  );
  const ca = config.url.startsWith("https:") && findSetting(env, "SANDBOX_AUDIT_CA_FILE", "ca_file", own);
  if (ca) {
    if (typeof ca.value !== "string") throw new UserError(`${ca.source} must be a path.`);
    config.authority = readAuthority(resolve(ca.folder, ca.value), ca.source);
  }
  return config;
}

interface ConfigFile {
  file: string;
  stored: Record<string, unknown>;
}

interface Setting {
  value: unknown;
  source: string;
  /** What a relative path starts from. */
  folder: string;
}

function findSetting(
  env: NodeJS.ProcessEnv,
  variable: string,
  key: string,
  files: ConfigFile[],
): Setting | undefined {
  if (env[variable]) return { value: env[variable], source: variable, folder: "." };
  const found = files.find(({ stored }) => (stored[key] ?? "") !== "");
  return (
    found && { value: found.stored[key], source: `"${key}" in ${found.file}`, folder: dirname(found.file) }
  );
}

function parseSpoolCap({ value, source }: Setting): number {
  const bytes = typeof value === "object" ? undefined : parseSize(String(value).trim())?.bytes;
  if (bytes !== undefined && bytes >= MIN_SPOOL_BYTES) return bytes;
  throw new UserError(
    `${source} must be a size of ${formatSize(MIN_SPOOL_BYTES)} or more, such as 500M or 2G.`,
  );
}

/** `findConsole` reports a broken file when it is the one in use. */
function readableConfigFiles(folders: string[]): ConfigFile[] {
  return folders.flatMap((folder) => {
    const file = join(folder, FILE_NAME);
    const stored = orUndefined(() => readConfigFile(file));
    return stored ? { file, stored } : [];
  });
}

function findConsole(env: NodeJS.ProcessEnv, systemFolder: string): ConsoleConfig | undefined {
  const url = env.SANDBOX_AUDIT_URL ? parseConsoleUrl(env.SANDBOX_AUDIT_URL, "SANDBOX_AUDIT_URL") : undefined;
  const token = env.SANDBOX_AUDIT_TOKEN
    ? parseToken(env.SANDBOX_AUDIT_TOKEN, "SANDBOX_AUDIT_TOKEN")
    : undefined;
  if (url && token) return { url, token };

  for (const folder of [ownFolders(env).config, systemFolder]) {
    const file = join(folder, FILE_NAME);
    const stored = readConfigFile(file);
    if (!stored) continue;
    const storedUrl = parseConsoleUrl(stored.url, `"url" in ${file}`);
    // A stored token goes only to the console that it was stored for.
    if (url && url !== storedUrl) continue;
    const dataDir = dataFolderOf(stored, file);
    return {
      url: storedUrl,
      token: token ?? parseToken(stored.token, `"token" in ${file}`),
      ...(dataDir ? { dataDir } : {}),
    };
  }

  if (url) throw new UserError(`No token is stored for ${url}. Set SANDBOX_AUDIT_TOKEN as well.`);
  if (token) throw new UserError("SANDBOX_AUDIT_TOKEN is set, but no console is. Set SANDBOX_AUDIT_URL too.");
  return undefined;
}

/** Every data folder that a config file names, whichever console is in use. */
export function configuredDataFolders(
  env: NodeJS.ProcessEnv = process.env,
  systemFolder = SYSTEM_CONFIG_FOLDER,
): string[] {
  const files = readableConfigFiles([ownFolders(env).config, xdgFolders(env).config, systemFolder]);
  const found = files.flatMap(({ file, stored }) => orUndefined(() => dataFolderOf(stored, file)) ?? []);
  return [...new Set(found)];
}

/** The one spelling of a console's URL. Errors never repeat the value, which may be a misplaced secret. */
export function parseConsoleUrl(value: unknown, source: string): string {
  if (value === undefined) throw new UserError(`${source} is missing.`);
  const url = typeof value === "string" && URL.canParse(value) ? new URL(value) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new UserError(`${source} must be a URL that starts with http:// or https://.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new UserError(`${source} must have no user name, password, query or fragment.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function parseToken(value: unknown, source: string): string {
  if (value === undefined) throw new UserError(`${source} is missing.`);
  if (typeof value === "string" && /^[!-~]+$/.test(value.trim())) return value.trim();
  throw new UserError(`${source} must be a token: printable ASCII text with no spaces.`);
}

function dataFolderOf(stored: Record<string, unknown>, file: string): string | undefined {
  const folder = stored.data_dir;
  if (folder === undefined || folder === null || folder === "") return undefined;
  if (typeof folder !== "string") throw new UserError(`"data_dir" in ${file} must be a path.`);
  return resolve(dirname(file), folder);
}

function readConfigFile(file: string): Record<string, unknown> | undefined {
  let stored: unknown;
  try {
    stored = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    // The parser's own message quotes the file, token included.
    if (error instanceof SyntaxError) throw new UserError(`${file} is not valid JSON.`);
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  if (typeof stored === "object" && stored !== null && !Array.isArray(stored)) return { ...stored };
  throw new UserError(`${file} must hold a JSON object with "url" and "token".`);
}
