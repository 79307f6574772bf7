import { randomUUID } from "node:crypto";
import { closeSync, fsyncSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { parseObject } from "@/lib/text/json";
import { orUndefined } from "./errors";

/** Makes a file's content, or a folder's names, survive a power cut. */
export function syncPath(path: string): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** A kill or a full disk leaves the file as it was, never half written. With `flush`, so does a power cut. */
export function replaceFile(file: string, text: string, { flush = false } = {}): void {
  const draft = `${file}.${randomUUID()}.new`;
  try {
    writeFileSync(draft, text, { mode: 0o600 });
    if (flush) syncPath(draft);
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Undefined when the file is torn. */
export function readJson<T>(file: string): T | undefined {
  return parseObject(readFileSync(file, "utf8")) as T | undefined;
}

/** Undefined when the file is missing or cannot be read. */
export function readText(file: string): string | undefined {
  return orUndefined(() => readFileSync(file, "utf8"));
}
