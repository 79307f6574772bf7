/** An export is gzip: a line of JSON, the listing, and then each distinct content in the listing's order. */
import * as fs from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { SET_ID_BITS } from "@/collectors/linux/constants";
import { codeOf, UserError } from "@/lib/node/system/errors";
import { syncPath } from "@/lib/node/system/files";
import { parseObject } from "@/lib/text/json";
import { formatSize } from "@/lib/text/sizes";
import { checkPlace } from "./bounds";
import { ByteReader } from "./byte-reader";
import { CHUNK_BYTES } from "./content";
import { causeOf } from "./folder";
import { addLine, encodeListing, type Entry, type FileEntry, type Listing } from "./listing";
import type { Pace } from "./pace";
import { checkContents } from "./restore";
import { Staging } from "./staging";
import { newId, type Store } from "./store";
import type { Snapshot } from "./types";

const FORMAT = "sandbox-audit snapshot";
const VERSION = 1;
const MAX_LINE_BYTES = 2 ** 20;
const MAX_LISTING_LENGTH = 2 ** 28;
export const MAX_LABEL_LENGTH = 200;

/** Owners and set-id bits mean something else on another machine, and a file cannot be trusted with them. */
function portable(entry: Entry): Entry {
  if (entry.type === "left-out") return entry;
  return { ...entry, owner: undefined, mode: entry.type === "file" ? entry.mode & ~SET_ID_BITS : entry.mode };
}

function distinctFiles(listing: Listing): FileEntry[] {
  const files = [...listing.values()].filter((entry) => entry.type === "file");
  return [...new Map(files.map((file) => [`${file.hash} ${file.size}`, file])).values()];
}

export function exportSnapshot(store: Store, snapshot: Snapshot, file: string, pace: Pace): Promise<void> {
  const { id, label, created_at } = snapshot;
  if (fs.lstatSync(file, { throwIfNoEntry: false })) throw new UserError(`${file} exists already.`);

  async function* parts(listing: Listing): AsyncGenerator<Buffer | string> {
    pace.begin("Exporting");
    yield `${JSON.stringify({ format: FORMAT, version: VERSION, id, label, created_at, entries: listing.size })}\n`;
    yield encodeListing([...listing.values()].map(portable));
    for (const content of distinctFiles(listing)) {
      pace.add(1);
      for (const chunk of store.chunks(content)) {
        yield Buffer.from(chunk);
        if (pace.add(0, chunk.length)) await pace.rest();
      }
    }
  }

  return store.locked({ shared: true }, pace, async () => {
    const listing = store.listing(snapshot);
    await checkContents(store, id, distinctFiles(listing), pace);
    const draft = `${file}.${newId()}.partial`;
    try {
      await pipeline(parts(listing), createGzip(), fs.createWriteStream(draft, { flags: "wx", mode: 0o600 }));
      syncPath(draft);
      fs.renameSync(draft, file);
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw codeOf(error)?.startsWith("E")
        ? new UserError(`Cannot write ${file}: ${causeOf(error)}.`)
        : error;
    }
  });
}

async function readListing(reader: ByteReader): Promise<{ listing: Listing; label: string | null }> {
  const head = parseObject((await reader.line(MAX_LINE_BYTES)) ?? "");
  if (head?.format !== FORMAT) throw new UserError("it is not a file that `workspace export` wrote");
  if (head.version !== VERSION) throw new UserError("it is in a format that only a later release can read");
  const listing: Listing = new Map();
  let length = 0;
  do {
    const line = (await reader.line(MAX_LINE_BYTES)) ?? "";
    length += line.length;
    const fault = length > MAX_LISTING_LENGTH ? "its listing is too long" : addLine(listing, line);
    if (fault) throw new UserError(fault);
  } while (listing.size !== head.entries);
  for (const [path, entry] of listing) listing.set(path, portable(entry));
  return { listing, label: typeof head.label === "string" ? head.label.slice(0, MAX_LABEL_LENGTH) : null };
}

async function readContents(
  reader: ByteReader,
  listing: Listing,
  store: Store,
  staging: Staging,
  pace: Pace,
): Promise<void> {
  const files = distinctFiles(listing);
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const { bavail, bsize } = fs.statfsSync(store.root);
  if (total > bavail * bsize)
    throw new UserError(`it holds ${formatSize(total)}B, more than ${store.root} has room for`);
  for (const { path, hash, size } of files) {
    const content = await staging.add(reader.bytes(size));
    if (content.hash !== hash || content.size !== size) throw new UserError(`its copy of ${path} is damaged`);
    if (pace.add(1)) await pace.rest();
  }
  if (!(await reader.isAtEnd())) throw new UserError("it goes on after its last file");
}

function whyNotImported(error: unknown): string {
  if (!codeOf(error)?.startsWith("Z_")) return causeOf(error);
  return "it is damaged, cut short, or not a file that `workspace export` wrote";
}

/** The file has no say in which folder the snapshot is of, nor in its id. */
export function importSnapshot(
  store: Store,
  file: string,
  folder: string | null,
  pace: Pace,
): Promise<Snapshot> {
  if (folder !== null) checkPlace(folder);
  return store.locked({ shared: true }, pace, async () => {
    const staging = new Staging(store, pace);
    const unzipped = createGunzip({ chunkSize: CHUNK_BYTES });
    const source = fs.createReadStream(file).on("error", (error) => unzipped.destroy(error));
    try {
      pace.begin("Importing");
      const reader = new ByteReader(source.pipe(unzipped)[Symbol.asyncIterator]());
      const { listing, label } = await readListing(reader);
      await readContents(reader, listing, store, staging, pace);
      return await staging.commit(listing, { folder, reason: "imported", label });
    } catch (error) {
      if (!(error instanceof UserError) && !/^(E|Z_)/.test(codeOf(error) ?? "")) throw error;
      throw new UserError(`Cannot import ${file}: ${whyNotImported(error)}.`);
    } finally {
      source.destroy();
      unzipped.destroy();
      staging.discard();
    }
  });
}
