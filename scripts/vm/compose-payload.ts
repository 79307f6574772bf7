import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "@/collectors/linux/find-program";
import { UserError } from "@/lib/node/system/errors";
import manifest from "@/package.json";
import { ROOT } from "../bootstrap.js";
import { copyCheckout } from "./checkout";
import { ensureDebian } from "./debian";
import { runTool, TOOL_PATH } from "./tools";

const BASE = {
  name: "slim",
  suite: "bookworm",
  architecture: "amd64" as const,
  packages: ["libstdc++6", "libatomic1", "postgresql"],
};

/** An emulated processor hashes an image slowly, so what nothing here runs is left out. */
const UNUSED = [
  ...[
    "usr/share/doc",
    "usr/share/locale",
    "usr/share/i18n",
    "usr/share/perl*",
    "usr/lib/*/perl",
    "var/lib/apt",
  ],
  ...["usr/lib/*/libLLVM*", "usr/lib/*/libz3*", "usr/lib/postgresql/*/lib/bitcode", "var/lib/postgresql/*"],
];

/** Fills a cache with all that the Dockerfile asks npm for, since the guest has no network. */
function fillNpmCache(cache: string, project: string): void {
  const quiet = ["--prefix", project, "--cache", cache, "--ignore-scripts", "--no-audit", "--no-fund"];
  for (const name of ["package.json", "package-lock.json", ".npmrc"])
    cpSync(join(ROOT, name), join(project, name));
  runTool("npm", "ci", ...quiet);
  rmSync(project, { recursive: true });
  // An install with no lock file needs each dependency's whole list of versions.
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ dependencies: manifest.dependencies }));
  runTool("npm", "install", ...quiet);
  rmSync(project, { recursive: true });
}

/** Adds what the guest needs to build deploy/Dockerfile: this checkout, Compose, and the parts of two base images. */
export function addComposeParts(payload: string): void {
  const compose = process.env.DOCKER_COMPOSE ?? findProgram("docker-compose", TOOL_PATH);
  const npm = findProgram("npm", TOOL_PATH);
  if (!compose || !existsSync(compose) || !npm) {
    throw new UserError(
      "This needs Docker Compose 2 or later. Put docker-compose on PATH, or set DOCKER_COMPOSE.",
    );
  }
  cpSync(compose, join(payload, "docker-compose"), { dereference: true });

  const debian = ensureDebian(BASE, (root, kept) =>
    runTool(
      "tar",
      "-cf",
      join(kept, "root.tar"),
      ...UNUSED.map((path) => `--exclude=./${path}`),
      "-C",
      root,
      ".",
    ),
  );
  cpSync(join(debian, "root.tar"), join(payload, "debian.tar"));

  const node = join(payload, "node-image");
  cpSync(process.execPath, join(node, "usr/local/bin/node"));
  cpSync(dirname(dirname(realpathSync(npm))), join(node, "usr/local/lib/npm"), { recursive: true });
  fillNpmCache(join(node, "npm-cache"), join(payload, "project"));
  // npm files a reply under its registry's address.
  const registry = runTool("npm", "config", "get", "registry").trim();
  writeFileSync(join(node, "npmrc"), `offline=true\ncache=/npm-cache\nregistry=${registry}\n`);

  copyCheckout(join(payload, "checkout"));
}
