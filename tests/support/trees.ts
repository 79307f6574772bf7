import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** A path from text whose characters each stand for one byte. */
export const bytesOf = (path: string) => Buffer.from(path, "latin1");

/** All that a restore must bring back, read without the product's help. */
export function readTree(root: string, path = "."): Record<string, string> {
  const full = bytesOf(`${root}/${path}`);
  const status = lstatSync(full);
  const mode = status.mode.toString(8);
  if (status.isSymbolicLink()) return { [path]: `link ${readlinkSync(full, "latin1")}` };
  if (status.isFile()) {
    const hash = createHash("sha1").update(readFileSync(full)).digest("hex");
    return { [path]: `${mode} ${hash} ${Math.round(status.mtimeMs)}` };
  }
  const names = status.isDirectory() ? readdirSync(full, "latin1") : [];
  return Object.assign({ [path]: mode }, ...names.map((name) => readTree(root, `${path}/${name}`)));
}
