import { createHash } from "node:crypto";
import type { Git } from "./git";

export interface GitObject {
  type: string;
  content: Buffer;
}

/** Reads a repository's objects. A job can overwrite those on disk, so each is checked against its id. */
export class ObjectStore {
  private readonly known = new Map<string, GitObject | undefined>();

  constructor(
    private readonly git: Git,
    private readonly gitFolder: string,
  ) {}

  /** Those of them that exist and are genuine. */
  read(ids: readonly string[]): Map<string, GitObject> {
    const missing = [...new Set(ids)].filter((id) => !this.known.has(id));
    for (const id of missing) this.known.set(id, undefined);
    const output =
      missing.length > 0
        ? this.git.run(this.gitFolder, ["cat-file", "--batch"], `${missing.join("\n")}\n`)
        : Buffer.alloc(0);
    for (let at = 0, end; (end = output.indexOf("\n", at)) >= 0;) {
      const [id = "", type = "", size] = output.toString("latin1", at, end).split(" ");
      at = end + 1;
      if (!/^\d+$/.test(size ?? "")) continue;
      const content = output.subarray(at, at + Number(size));
      at += content.length + 1;
      const hash = createHash(id.length === 40 ? "sha1" : "sha256")
        .update(`${type} ${size}\0`)
        .update(content);
      if (hash.digest("hex") === id) this.known.set(id, { type, content });
    }
    return new Map(ids.flatMap((id) => (this.known.get(id) ? [[id, this.known.get(id) as GitObject]] : [])));
  }
}
