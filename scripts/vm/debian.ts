import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "@/lib/node/system/errors";
import { requireTools, runTool } from "./tools";

export interface Recipe {
  name: string;
  suite: string;
  architecture: "amd64" | "arm64";
  packages: string[];
  /** Text by path, for the caller to write. They are here so that a change to them means a new build. */
  files?: Record<string, string>;
}

function debianMirror(): string {
  if (process.env.DEBIAN_MIRROR) return process.env.DEBIAN_MIRROR;
  requireTools("apt-get");
  const mirror = runTool("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    .split("\n")
    .find((uri) => /^https?:.*\/debian\/$/.test(uri));
  if (!mirror) throw new UserError("apt's sources name no Debian mirror. Set DEBIAN_MIRROR to one.");
  return mirror;
}

/** This machine cannot run another processor's set-up scripts, so those packages are only unpacked. */
function install({ suite, architecture, packages }: Recipe, root: string): void {
  const isForeign = architecture !== "amd64";
  const options = ["--variant=minbase", `--arch=${architecture}`, `--include=${packages.join(",")}`];
  if (isForeign) options.push("--foreign");
  // In a mount namespace of its own, nothing stays mounted below a folder that is about to be removed.
  runTool("unshare", "--mount", "debootstrap", ...options, suite, root, debianMirror());
  if (isForeign) {
    const unpack = `for deb in "$0"/var/cache/apt/archives/*.deb; do
      dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$0"; done`;
    runTool("sh", "-ec", unpack, root);
  }
  rmSync(join(root, "var/cache/apt"), { recursive: true });
}

/**
 * Installs Debian in a temporary folder, from which `keep` fills the folder that this gives.
 * That folder stays in the user's cache, and serves every later call with the same recipe.
 */
export function ensureDebian(recipe: Recipe, keep: (root: string, kept: string) => void): string {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sandbox-audit");
  const digest = createHash("sha256").update(JSON.stringify(recipe)).digest("hex");
  const folder = join(cache, `${recipe.name}-${digest.slice(0, 12)}`);
  if (existsSync(folder)) return folder;

  requireTools("debootstrap", "unshare");
  if (process.getuid?.() !== 0) {
    throw new UserError(`debootstrap needs root to build ${folder}. Later runs need only read it.`);
  }
  console.log(`Building ${folder}, which takes a few minutes...`);
  mkdirSync(cache, { recursive: true });
  const work = mkdtempSync(`${folder}-building-`);
  const [root, kept] = [join(work, "root"), join(work, "kept")];
  try {
    install(recipe, root);
    mkdirSync(kept);
    keep(root, kept);
    renameSync(kept, folder);
    return folder;
  } catch (error) {
    const log = join(root, "debootstrap/debootstrap.log");
    if (existsSync(log)) console.error(readFileSync(log, "utf8").slice(-3000));
    throw error;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
