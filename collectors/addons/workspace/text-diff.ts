import { isUtf8 } from "node:buffer";
import { MAX_TEXT_BYTES } from "@/lib/text/diff";
import type { Difference } from "./compare";
import type { Entry } from "./listing";

export type ReadSmall = (hash: string) => Buffer | undefined;

export function hasNewText({ before, after }: Difference): boolean {
  const [old, now] = [before, after].map((entry) => (entry?.type === "file" ? entry.hash : undefined));
  return old !== now && before?.type !== "left-out" && after?.type !== "left-out";
}

/** Empty for what is no file, and undefined for a file that is large or binary. */
export function textOf(entry: Entry | undefined, read: ReadSmall): string | undefined {
  if (entry?.type !== "file") return "";
  const bytes = entry.size <= MAX_TEXT_BYTES ? read(entry.hash) : undefined;
  return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}
