import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PolicyException } from "@/lib/policy/exception";
import { codeOf, messageOf } from "../errors";
import { ownFolders } from "../folders";
import { isPolicyVersion, readExceptions, type PolicyVersion } from "./policy-client";

export interface Cached<T> {
  value: T;
  ageMs: number;
}

/** One thing that a console last said, in a file of its own, so that runs side by side lose nothing. */
export class CacheEntry<T> {
  private readonly file: string;

  constructor(
    key: string[],
    private readonly check: (value: unknown) => T | undefined,
    private readonly notice: (line: string) => void,
  ) {
    const digest = createHash("sha256").update(JSON.stringify(key)).digest("hex");
    this.file = join(ownFolders().policies, `${digest}.json`);
  }

  read(): Cached<T> | undefined {
    try {
      const stored = JSON.parse(readFileSync(this.file, "utf8")) as { fetched_at: string; value: unknown };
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
      if (value === undefined) return rmSync(this.file, { force: true });
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      const draft = `${this.file}.${randomUUID()}`;
      try {
        writeFileSync(draft, JSON.stringify({ fetched_at: new Date(), value }), { mode: 0o600 });
        renameSync(draft, this.file);
      } finally {
        rmSync(draft, { force: true });
      }
    } catch (error) {
      if (value === undefined && codeOf(error) === "ENOTDIR") return;
      this.notice(`Cannot update the policy cache: ${messageOf(error)}`);
    }
  }
}

/** What one console last said about one policy. */
export class PolicyCache {
  constructor(
    private readonly url: string,
    private readonly name: string,
    private readonly notice: (line: string) => void,
  ) {}

  get policy(): CacheEntry<PolicyVersion> {
    const check = (value: unknown): PolicyVersion | undefined =>
      typeof value === "object" && value !== null && isPolicyVersion(value) ? value : undefined;
    return new CacheEntry([this.url, this.name, "policy"], check, this.notice);
  }

  /** Those of one analysis, or else those of the whole policy. */
  exceptions(analysisId?: string): CacheEntry<PolicyException[]> {
    return new CacheEntry([this.url, this.name, "exceptions", analysisId ?? ""], readExceptions, this.notice);
  }
}
