import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, messageOf } from "@/lib/node/system/errors";
import { replaceFile } from "@/lib/node/system/files";
import { ownFolders } from "@/lib/node/system/folders";
import type { PolicyException } from "@/lib/policy/exception";
import type { Owner } from "./identity";
import { isPolicyVersion, readExceptions, type PolicyVersion } from "./policy-client";

export interface Cached<T> {
  value: T;
  ageMs: number;
}

/** One thing that a console last said, in a file of its own, so that runs side by side lose nothing. */
class CacheEntry<T> {
  /** Where it is kept until the console's id is known. Format 0.1 kept all of them so. */
  private readonly byUrl: string;
  private readonly file: string;

  constructor(
    { url, console_id }: Owner,
    key: string[],
    private readonly check: (value: unknown) => T | undefined,
    private readonly notice: (line: string) => void,
  ) {
    const nameOf = (parts: string[]): string =>
      `${createHash("sha256").update(JSON.stringify(parts)).digest("hex")}.json`;
    this.byUrl = join(ownFolders().policies, nameOf([url, ...key]));
    this.file = console_id ? join(ownFolders().policies, console_id, nameOf(key)) : this.byUrl;
  }

  read(): Cached<T> | undefined {
    try {
      const stored = JSON.parse(readFileSync(existsSync(this.file) ? this.file : this.byUrl, "utf8")) as {
        fetched_at: string;
        value: unknown;
      };
      const value = this.check(stored.value);
      const ageMs = Date.now() - Date.parse(stored.fetched_at);
      if (value === undefined || Number.isNaN(ageMs)) throw new Error("it is damaged");
      return { value, ageMs };
    } catch (error) {
      if (codeOf(error) !== "ENOENT")
        this.notice(`Cannot use the cache in ${this.file}: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** Undefined forgets it. */
  write(value: T | undefined): void {
    try {
      if (this.byUrl !== this.file) rmSync(this.byUrl, { force: true });
      if (value === undefined) return rmSync(this.file, { force: true });
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      replaceFile(this.file, JSON.stringify({ fetched_at: new Date(), value }));
    } catch (error) {
      if (value === undefined && codeOf(error) === "ENOTDIR") return;
      this.notice(`Cannot update the policy cache: ${messageOf(error)}`);
    }
  }
}

/** What one console last said about one policy. */
export class PolicyCache {
  constructor(
    private readonly owner: Owner,
    private readonly name: string,
    private readonly notice: (line: string) => void,
  ) {}

  get policy(): CacheEntry<PolicyVersion> {
    const check = (value: unknown): PolicyVersion | undefined =>
      typeof value === "object" && value !== null && isPolicyVersion(value) ? value : undefined;
    return new CacheEntry(this.owner, [this.name, "policy"], check, this.notice);
  }

  /** Those of one analysis, or else those of the whole policy. */
  exceptions(analysisId?: string): CacheEntry<PolicyException[]> {
    return new CacheEntry(
      this.owner,
      [this.name, "exceptions", analysisId ?? ""],
      readExceptions,
      this.notice,
    );
  }
}
