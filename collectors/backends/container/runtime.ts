import { createRequire } from "node:module";
import { basename, dirname } from "node:path";
import { builtFile, placeholderFile } from "@/collectors/linux/built-files";
import { UserError } from "@/lib/node/system/errors";
import "@/collectors/linux/libc";
import type { Mount } from "./mounts";

/** Where the collector's own files are in an image. */
const ROOT = "/.sandbox-audit";
const LOADER = /\/ld-(linux|musl)[^/]*$/;
const KOFFI_BINARY = /^(.*\/node_modules\/(@koromix\/[^/]+))\/.*\.node$/;

/** Keeps an image's or the host's OpenSSL settings, which can load code, from the collector's Node. */
export const INSIDE_ENVIRONMENT = { OPENSSL_CONF: "/dev/null", HOME: "/" };

export interface Runtime {
  mounts: Mount[];
  /** The command that starts Node. */
  node: string[];
  script: string;
}

export function hostRuntime(): Runtime {
  return { mounts: [], node: [process.execPath], script: builtFile("inside.js") };
}

/** This machine's Node with its loader and libraries, so that the image needs nothing, not even a libc. */
export function portableRuntime(): Runtime {
  // Otherwise the report looks up the name of every socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const loaded = (process.report.getReport() as { sharedObjects: string[] }).sharedObjects.filter((path) =>
    path.startsWith("/"),
  );
  const libraries = loaded.filter((path) => !path.endsWith(".node"));
  if (libraries.some((path) => basename(path).startsWith("libnode."))) {
    throw new UserError(
      "This Node needs files all over the host, so it cannot be taken into an image. Use a build from nodejs.org.",
    );
  }
  const [, binary, binaryName] = loaded.map((path) => KOFFI_BINARY.exec(path)).find(Boolean) ?? [];
  const places = {
    node: process.execPath,
    dist: builtFile("."),
    "node_modules/koffi": dirname(createRequire(builtFile("cli.js")).resolve("koffi")),
    ...(binary ? { [`node_modules/${binaryName}`]: binary } : {}),
    ...Object.fromEntries(libraries.map((path) => [`lib/${basename(path)}`, path])),
  };
  const loader = libraries.find((path) => LOADER.test(path));
  const mounts = [
    // The loader and Node look around in here, so none of it may be the image's.
    { target: ROOT, writable: false },
    ...Object.entries(places).map(([name, source]) => ({
      source,
      target: `${ROOT}/${name}`,
      writable: false,
    })),
    // The image could otherwise have its own code loaded into the gate.
    { source: placeholderFile(), target: "/etc/ld.so.preload", writable: false },
  ];
  const prefix = loader ? [`${ROOT}/lib/${basename(loader)}`, "--library-path", `${ROOT}/lib`] : [];
  return { mounts, node: [...prefix, `${ROOT}/node`], script: `${ROOT}/dist/inside.js` };
}
