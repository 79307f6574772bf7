import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

export const CHECKOUT = resolve(".");
const hashOf = (value: unknown) =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
/** Holds a link to the current installation, named after what went into it. */
const LINKS = resolve("node_modules/.cache/sandbox-audit", `installed-${hashOf(CHECKOUT)}`);

export interface InstalledPackage {
  /** A project outside the checkout that depends on the package. Tests share it, so leave it as it is. */
  project: string;
  tarball: string;
  /** The package's own folder. */
  root: string;
  command: string;
}

/** Runs npm as a user would, without the settings that `npm test` hands down. It never uses the network. */
export async function npm(cwd: string, ...args: string[]) {
  const handedDown = /^(npm_(package_|lifecycle_|config_(local_|global_)?prefix)|NODE_ENV$|INIT_CWD$)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !handedDown.test(name)));
  const quiet = ["--offline", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"];
  const options = { cwd, env: env as NodeJS.ProcessEnv, maxBuffer: 2 ** 26 };
  return (await promisify(execFile)("npm", [...quiet, ...args], options)).stdout;
}

/** With these in place, npm has no need of a registry. It removes any that the package does not ask for. */
function copyRuntimeDependencies(project: string) {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  for (const [folder, { dev, devOptional, bin = {} }] of Object.entries<any>(packages)) {
    if (!folder || dev || devOptional || !existsSync(folder)) continue;
    // npm fetches a package again if a link to one of its commands is missing.
    for (const path of [folder, ...Object.keys(bin).map((name) => `node_modules/.bin/${name}`)]) {
      cpSync(path, join(project, path), { recursive: true, verbatimSymlinks: true });
    }
  }
}

async function install(): Promise<string> {
  const project = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-audit-installed-")));
  try {
    chmodSync(project, 0o755);
    const name = await npm(CHECKOUT, "pack", "--ignore-scripts", "--pack-destination", project);
    writeFileSync(join(project, "package.json"), '{ "private": true }\n');
    copyRuntimeDependencies(project);
    const cache = join(project, "npm-cache");
    await npm(project, "install", "--ignore-scripts", "--cache", cache, `./${name.trim()}`);
    rmSync(cache, { recursive: true });
    return project;
  } catch (error) {
    rmSync(project, { recursive: true, force: true });
    throw error;
  }
}

function fingerprint() {
  const { files } = JSON.parse(readFileSync("package.json", "utf8"));
  const entries: string[] = files.filter((entry: string) => !entry.startsWith("!"));
  const paths = entries.flatMap((entry) =>
    statSync(entry).isFile()
      ? entry
      : readdirSync(entry, { recursive: true, encoding: "utf8" }).map((name) => join(entry, name)),
  );
  return hashOf(
    ["package.json", "package-lock.json", ...paths].map((path) => [path, statSync(path).mtimeMs]),
  );
}

/** Packs what is built and installs it. Every test file gets the same installation, until a packed file changes. */
export async function installedPackage(): Promise<InstalledPackage> {
  const link = join(LINKS, fingerprint());
  if (!existsSync(link)) {
    mkdirSync(LINKS, { recursive: true });
    for (const old of readdirSync(LINKS).map((name) => join(LINKS, name))) {
      if (old === link && existsSync(link)) continue;
      rmSync(readlinkSync(old), { recursive: true, force: true });
      rmSync(old, { force: true });
    }
    const made = await install();
    try {
      symlinkSync(made, link);
    } catch (error) {
      // Another test file was quicker.
      rmSync(made, { recursive: true });
      if (!existsSync(link)) throw error;
    }
  }
  const project = readlinkSync(link);
  return {
    project,
    tarball: join(
      project,
      readdirSync(project).find((name) => name.endsWith(".tgz"))!,
    ),
    root: join(project, "node_modules/sandbox-audit"),
    command: join(project, "node_modules/.bin/sandbox-audit"),
  };
}

/** Makes `folder` a project in which `import ... from "sandbox-audit"` finds the installed package. */
export async function dependOnPackage(folder: string) {
  mkdirSync(join(folder, "node_modules"), { recursive: true });
  symlinkSync((await installedPackage()).root, join(folder, "node_modules/sandbox-audit"));
}
