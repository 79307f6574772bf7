import { fileURLToPath } from "node:url";

/** A file that the build puts in dist/. This module ends up either there or in dist/chunks/. */
export function builtFile(name: string): string {
  const here = new URL(".", import.meta.url);
  return fileURLToPath(new URL(here.pathname.endsWith("/chunks/") ? `../${name}` : name, here));
}
