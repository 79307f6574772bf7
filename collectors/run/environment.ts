import { existsSync } from "node:fs";
import { join } from "node:path";
import type { PrivateFolder } from "./private-folder";

/** What programs need to find their own files and speak the user's language. None of it is a secret. */
const KEPT = new RegExp(
  "^(PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|COLORTERM|NO_COLOR|FORCE_COLOR|COLUMNS|LINES|USER|LOGNAME|SHELL|CI|" +
    "VIRTUAL_ENV|CONDA_PREFIX|JAVA_HOME|GOROOT|RUSTUP_HOME|PYENV_ROOT|PYENV_VERSION|" +
    "SSL_CERT_FILE|SSL_CERT_DIR|CURL_CA_BUNDLE|REQUESTS_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|PIP_CERT)$",
);

export const COLLECTOR_SECRETS = ["SANDBOX_AUDIT_TOKEN", "SANDBOX_AUDIT_ADMIN_TOKEN"];

export type Environment = Record<string, string>;

function ownVariables(keep: (name: string) => boolean): Environment {
  const entries = Object.entries(process.env).filter(([name, value]) => value !== undefined && keep(name));
  return Object.fromEntries(entries) as Environment;
}

/** For a dry run: everything but the collector's tokens. */
export function inheritedEnvironment(): Environment {
  return ownVariables((name) => !COLLECTOR_SECRETS.includes(name));
}

export function minimalEnvironment(folder: PrivateFolder, realHome: string, keepsHome: boolean): Environment {
  // rustup's commands find their toolchains through HOME.
  const toolchains = join(realHome, ".rustup");
  return {
    ...(existsSync(toolchains) ? { RUSTUP_HOME: toolchains } : {}),
    ...ownVariables((name) => KEPT.test(name)),
    HOME: keepsHome ? realHome : folder.home,
    TMPDIR: folder.temporary,
    PWD: process.cwd(),
  };
}

export function asAssignments(environment: Environment): string[] {
  return Object.entries(environment).map(([name, value]) => `${name}=${value}`);
}
