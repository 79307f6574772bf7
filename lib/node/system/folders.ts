import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, join, resolve } from "node:path";

export interface Folders {
  /** Holds `config.json`: the console's URL and a token for it. */
  config: string;
  spool: string;
  /** What containers are made from: masks, bundles, and the choice of image. */
  environments: string;
  /** The HOME of each scratch folder's jobs. */
  homes: string;
  /** The policies and exceptions that consoles last gave. */
  policies: string;
  /** The console's embedded database and secrets. */
  data: string;
  /** Snapshots of jobs' folders, and the list of running jobs. */
  workspaces: string;
}

export const SYSTEM_CONFIG_FOLDER = "/etc/sandbox-audit";

/** In a config folder: the data folders of this user's consoles, each ended by a NUL. */
export const DATA_FOLDER_LIST = "data-folders";

/** In a config folder: the public keys of this user's console, for `evidence verify`. */
export const SEAL_PUBLIC_KEYS = "seal.pub";

export function listedDataFolders(configFolder: string): string[] {
  const file = join(configFolder, DATA_FOLDER_LIST);
  return existsSync(file) ? readFileSync(file, "utf8").split("\0").filter(isAbsolute) : [];
}

/** The folders in use: under `SANDBOX_AUDIT_HOME` when it is set, else the XDG ones. */
export function ownFolders(env: NodeJS.ProcessEnv = process.env): Folders {
  if (!env.SANDBOX_AUDIT_HOME) return xdgFolders(env);
  const home = resolve(env.SANDBOX_AUDIT_HOME);
  return {
    config: join(home, "config"),
    spool: join(home, "spool"),
    environments: join(home, "environments"),
    homes: join(home, "homes"),
    policies: join(home, "policies"),
    data: join(home, "data"),
    workspaces: join(home, "workspaces"),
  };
}

export function xdgFolders(env: NodeJS.ProcessEnv = process.env): Folders {
  const under = (chosen: string | undefined, fallback: string): string =>
    join(chosen && isAbsolute(chosen) ? chosen : join(env.HOME || homedir(), fallback), "sandbox-audit");
  return {
    config: under(env.XDG_CONFIG_HOME, ".config"),
    spool: join(under(env.XDG_STATE_HOME, ".local/state"), "spool"),
    environments: join(under(env.XDG_STATE_HOME, ".local/state"), "environments"),
    homes: join(under(env.XDG_STATE_HOME, ".local/state"), "homes"),
    policies: join(under(env.XDG_STATE_HOME, ".local/state"), "policies"),
    data: under(env.XDG_DATA_HOME, ".local/share"),
    workspaces: join(under(env.XDG_STATE_HOME, ".local/state"), "workspaces"),
  };
}

export function shortHash(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}

/** Readable, fit for a folder, an image or a container, and different for every path. */
export function nameFor(path: string, label = basename(path)): string {
  const words = label.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return [...words.slice(0, 4).map((word) => word.slice(0, 16)), shortHash(path)].join("-");
}
