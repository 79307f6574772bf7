import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../bootstrap.js";
import { runTool } from "./tools";

const NEEDED_BY_TESTS = ["vitest", "koffi"];

/** The files that git would keep, as they are now. */
export function copyCheckout(to: string): void {
  mkdirSync(to, { recursive: true });
  const copy = `cd "$0"; git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$1"`;
  runTool("sh", "-ec", copy, ROOT, to);
}

/** A checkout in which a guest with this processor can run the collector's tests. */
export function addTestCheckout(payload: string, cpu: "x64" | "arm64"): void {
  const checkout = join(payload, "checkout");
  const versionOf = (name: string): string =>
    (
      JSON.parse(readFileSync(join(ROOT, "node_modules", name, "package.json"), "utf8")) as {
        version: string;
      }
    ).version;
  mkdirSync(checkout, { recursive: true });
  const dependencies = Object.fromEntries(NEEDED_BY_TESTS.map((name) => [name, versionOf(name)]));
  writeFileSync(join(checkout, "package.json"), JSON.stringify({ dependencies }));
  const target = [`--cpu=${cpu}`, "--os=linux", "--libc=glibc"];
  runTool("npm", "install", "--prefix", checkout, ...target, "--ignore-scripts", "--no-audit", "--no-fund");
  copyCheckout(checkout);
  cpSync(join(ROOT, "dist"), join(checkout, "dist"), {
    recursive: true,
    filter: (path) => !path.endsWith("/dist/console"),
  });
}
