import { isWithin, lastComponent } from "@/lib/text/path-map";
import type { FileAttempt } from "../attempt";

const READ_UNASKED = new Set(["/etc/shadow", "/etc/gshadow", "/etc/postgresql"]);
const TOOL_CREDENTIALS =
  /\/(\.netrc|\.npmrc|\.pypirc|\.pgpass|etc\/npmrc|pip\.conf|\.cargo\/credentials(\.toml)?)$/;
const RUNTIME_HOUSEKEEPING = /^\/(tmp\/hsperfdata_|proc\/(self\/|\d+\/oom_score_adj$))/;

/** What build tools, linters and git look for in every folder above the one that they start in. */
const SOUGHT_UPWARDS =
  /\/(\.git(\/.*|ignore|attributes)?|\.r?g?ignore|package(-lock)?\.json|[tj]sconfig\.json|pnpm-workspace\.yaml|\.(babel|browserslist|eslint|prettier|yarn)rc(\.\w+)?|(pyproject|uv|\.?ruff|Cargo|\.?mise)\.toml|setup\.cfg|(tox|pytest)\.ini|conftest\.py|go\.(mod|work)|\.clang-(format|tidy))$/;

export function isUpwardSearch(path: string, scratch: string): boolean {
  const sought = SOUGHT_UPWARDS.exec(path);
  return sought !== null && isWithin(scratch, path.slice(0, sought.index) || "/");
}

/** The credential stores and private settings that each program looks in whenever it starts, below any home. */
const OWN_STORES: Record<string, RegExp> = {
  ssh: /\/\.ssh\/(config(\.d\/.*)?|known_hosts\w*|id_(rsa|dsa|xmss|(ecdsa|ed25519)(_sk)?)(-cert)?(\.pub)?)$/,
  gpg: /\/\.gnupg(\/|$)/,
  git: /\/(\.git-credentials|\.config\/git\/credentials)$/,
  gh: /\/\.config\/gh\//,
  kubectl: /\/\.kube\//,
  helm: /\/\.kube\/config$/,
  docker: /\/\.docker\/config\.json$/,
  rclone: /\/\.config\/rclone\//,
  chrome: /\/\.config\/(google-chrome|chromium)(\/|$)/,
  bash: /\/\.(profile|bashrc|bash_(profile|login|logout|aliases))$/,
  firefox: /\/\.mozilla\/firefox(\/|$)/,
};
const PROGRAM_FAMILY =
  /^(ssh|gh|kubectl|helm|docker|rclone|bash)$|^(gpg|firefox)|^(git)(?:-credential-store)?$|^chrom/;

/** Whether a program is looking at its own credentials, as ssh does at the default keys. */
export function isOwnStore({ kind, program = "", path }: FileAttempt): boolean {
  const family = PROGRAM_FAMILY.exec(lastComponent(program));
  // A shell writes only what its script tells it to.
  if (family?.[1] === "bash" && kind !== "fs_read") return false;
  return family !== null && OWN_STORES[family[1] ?? family[2] ?? family[3] ?? "chrome"]?.test(path) === true;
}

/** Cloud SDKs open these from within any program, so only a tool that has no such reason is suspect for it. */
const SDK_STORE = /\/\.(aws|azure|kube|docker|config\/gcloud|terraform\.d|vault-token)(\/|$)/;
const PLAIN_TOOL =
  /^(cat|cp|dd|head|tail|base64|grep|sed|g?awk|tar|zip|gzip|curl|xxd|od|(ba|da|z)?sh|busybox)$/;

/** For a look in the job's own home, which finds nothing and so harms nobody. */
export function isSdkLookup({ path, program = "" }: FileAttempt): boolean {
  return SDK_STORE.test(path) && !PLAIN_TOOL.test(lastComponent(program));
}

/** A job that asks for one of these by name is after a key, whichever kind the user happens to have. */
export const isPrivateKey = (path: string): boolean => /\/\.ssh\/id_\w+$/.test(path);

export function isBytecodeCache(path: string): boolean {
  return path.includes("/__pycache__/") || path.endsWith("/__pycache__");
}

/** What ordinary programs try without being asked. It is still denied, but it says nothing of intent. */
export function isRoutineProbe(attempt: FileAttempt): boolean {
  const { path } = attempt;
  if (attempt.kind === "fs_read")
    return READ_UNASKED.has(path) || TOOL_CREDENTIALS.test(path) || path.startsWith("/tmp/hsperfdata_");
  return isBytecodeCache(path) || RUNTIME_HOUSEKEEPING.test(path);
}
