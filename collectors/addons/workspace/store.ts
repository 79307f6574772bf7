import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, UserError } from "@/lib/node/system/errors";
import { syncPath } from "@/lib/node/system/files";
import { ownFolders } from "@/lib/node/system/folders";
import { parseObject } from "@/lib/text/json";
import { chunksOf, sha256, type Content } from "./content";
import { causeOf } from "./folder";
import { addLine, isHash, type Listing } from "./listing";
import type { Pace } from "./pace";
import type { Snapshot } from "./types";

const FORMAT = "sandbox-audit workspaces 1\n";
const LOCK_RETRY_MS = 50;
const MIN_ID_PREFIX = 4;
const RECORD_NAME = /^([0-9a-f]{12})\.json$/;
const PARTS = ["objects", "snapshots", "folders", "staging"] as const;

export const newId = (): string => randomBytes(6).toString("hex");

/**
 * Contents by their SHA-256, and a record of each snapshot. An object appears only once it is whole and on
 * disk, and a record only after its objects. `cleanup` holds the store's lock alone; all else shares it.
 */
export class Store {
  private constructor(readonly root: string) {}

  static open(root = ownFolders().workspaces): Store {
    if (process.platform !== "linux") throw new UserError("Workspaces need Linux.");
    const store = new Store(root);
    const formatFile = join(root, "format");
    let format = FORMAT;
    try {
      if (fs.existsSync(formatFile)) format = fs.readFileSync(formatFile, "utf8");
      if (format === FORMAT) {
        for (const part of PARTS) fs.mkdirSync(store.path(part), { recursive: true, mode: 0o700 });
        if (fs.statSync(root).mode & 0o077) fs.chmodSync(root, 0o700);
        if (!fs.existsSync(formatFile)) store.write(formatFile, FORMAT);
      }
    } catch (error) {
      throw new UserError(`Cannot use ${root} for snapshots: ${causeOf(error)}.`);
    }
    if (format === FORMAT) return store;
    throw new UserError(`The snapshots in ${root} are in a format that only a later release can read.`);
  }

  path(part: (typeof PARTS)[number], name = ""): string {
    return join(this.root, part, name);
  }

  objectPath(hash: string): string {
    return `${this.root}/objects/${hash.slice(0, 2)}/${hash.slice(2)}`;
  }

  folderFile(folder: string, kind: "lock" | "index"): string {
    return this.path("folders", `${sha256(JSON.stringify(folder))}.${kind}`);
  }

  has({ hash, size }: Content): boolean {
    return fs.statSync(this.objectPath(hash), { throwIfNoEntry: false })?.size === size;
  }

  *chunks({ hash, size }: Content): Generator<Buffer> {
    const descriptor = fs.openSync(this.objectPath(hash), "r");
    try {
      yield* chunksOf(descriptor, size);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Undefined when the store lacks it. */
  readWhole(hash: string): Buffer | undefined {
    const file = this.objectPath(hash);
    return fs.existsSync(file) ? fs.readFileSync(file) : undefined;
  }

  indexFiles(): string[] {
    const names = fs.readdirSync(this.path("folders")).filter((name) => name.endsWith(".index"));
    return names.map((name) => this.path("folders", name));
  }

  /** Replaces a file of the store whole. */
  write(file: string, text: string, { isDurable = true } = {}): void {
    const staged = this.path("staging", newId());
    fs.writeFileSync(staged, text, { mode: 0o600 });
    if (isDurable) syncPath(staged);
    fs.renameSync(staged, file);
    if (isDurable) syncPath(dirname(file));
  }

  /** Locks the store, or with `folder` only that folder's place in it. */
  async locked<T>(
    { shared, folder }: { shared: boolean; folder?: string },
    pace: Pace,
    work: () => Promise<T>,
  ): Promise<T> {
    const { tryLock } = await import("@/lib/node/system/lock");
    const file = folder === undefined ? join(this.root, "lock") : this.folderFile(folder, "lock");
    let lock;
    while ((lock = tryLock(file, { shared })) === undefined) {
      pace.begin("Waiting for another snapshot, restore or cleanup");
      await pace.rest();
      await sleep(LOCK_RETRY_MS);
    }
    try {
      return await work();
    } finally {
      fs.closeSync(lock);
    }
  }

  record(snapshot: Snapshot): Snapshot {
    this.write(this.path("snapshots", `${snapshot.id}.json`), `${JSON.stringify(snapshot)}\n`);
    return snapshot;
  }

  /** Its objects stay until the next cleanup. */
  forget({ id }: Snapshot): void {
    fs.rmSync(this.path("snapshots", `${id}.json`), { force: true });
  }

  /** Oldest first. */
  snapshots(): Snapshot[] {
    return this.ids()
      .flatMap((id) => this.read(id) ?? [])
      .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  }

  /** Takes an id or its start. */
  find(given: string): Snapshot {
    const ids = given.length < MIN_ID_PREFIX ? [] : this.ids().filter((id) => id.startsWith(given));
    if (ids.length > 1) throw new UserError(`${given} could be any of the snapshots ${ids.join(", ")}.`);
    const snapshot = ids[0] && this.read(ids[0]);
    if (snapshot) return snapshot;
    throw new UserError(`There is no snapshot ${given}. \`sandbox-audit workspace list --all\` shows them.`);
  }

  listing({ id, tree }: Snapshot): Listing {
    const bytes = this.readWhole(tree);
    if (!bytes || sha256(bytes) !== tree) throw new UserError(`The listing of snapshot ${id} is damaged.`);
    const listing: Listing = new Map();
    for (const line of bytes.toString().trimEnd().split("\n")) {
      const fault = addLine(listing, line);
      if (fault) throw new UserError(`The listing of snapshot ${id} is damaged: ${fault}.`);
    }
    return listing;
  }

  private ids(): string[] {
    return fs.readdirSync(this.path("snapshots")).flatMap((name) => RECORD_NAME.exec(name)?.[1] ?? []);
  }

  private read(id: string): Snapshot | undefined {
    const file = this.path("snapshots", `${id}.json`);
    let record;
    try {
      record = parseObject(fs.readFileSync(file, "utf8"));
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
    if (record?.id === id && isHash(record.tree)) return record as unknown as Snapshot;
    throw new UserError(`${file} is damaged. Remove it to give up that snapshot.`);
  }
}
