import type { ImportFormat } from "@/lib/events/imported";
import { textOf } from "../system/text-lines";
import { ARCHIVE_NOTE, textOfAssayArchive } from "./assay-archive";
import { UnreadableFile } from "./error";
import type { RawEvent } from "./raw-event";
import { readRawEvents, type Reading } from "./read";
import { unpack, type Bytes } from "./unpack";

/** Gives each raw event in a file to `take`, whether the file is text or Assay's archive. */
export async function readFile(
  bytes: Bytes,
  { format, maxBytes }: { format?: ImportFormat; maxBytes?: number },
  take: (rawEvent: RawEvent) => void,
): Promise<Reading> {
  const { isTar, content } = await unpack(bytes, maxBytes);
  if (!isTar) return readRawEvents(textOf(content), format, take);
  const reading = await readRawEvents(textOfAssayArchive(content), "assay", take);
  if (format && format !== "assay")
    throw new UnreadableFile(`The file is an archive in the format assay, not ${format}.`);
  return { ...reading, notes: [ARCHIVE_NOTE, ...reading.notes] };
}
