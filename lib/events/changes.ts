import { z } from "zod";
import { storable } from "./fields";
import { CHANGE_KINDS, CHANGED_TYPES, MAX_CHANGES, type FileChange } from "./types";

/** Checked strictly, because the id is shown in a command that a reviewer will copy. */
const snapshotId = z.string().regex(/^[0-9a-f]{4,64}$/, "expected a snapshot's id");
const count = z.int().min(0);
const clipped = (length: number): z.ZodString =>
  z.string().overwrite((text) => storable(text.slice(0, length)));

const fileChangeSchema = z.object({
  path: clipped(MAX_CHANGES.textLength),
  change: z.enum(CHANGE_KINDS),
  type: z.enum(CHANGED_TYPES),
  size: count.optional(),
  note: clipped(MAX_CHANGES.textLength).optional(),
  diff: z.string().optional(),
});

/** Too much is cut, never refused: the rest of the run comes in the same batch. */
function bounded(files: FileChange[]): FileChange[] {
  let room: number = MAX_CHANGES.allDiffsLength;
  return files.slice(0, MAX_CHANGES.files).map(({ diff: given, ...file }) => {
    if (given === undefined) return file;
    const diff = storable(given.slice(0, Math.min(room, MAX_CHANGES.diffLength)));
    room -= diff.length;
    return {
      ...file,
      ...(diff && { diff }),
      ...(diff.length < given.length && { note: "The diff was cut short." }),
    };
  });
}

export const runChangesSchema = z.object({
  before: snapshotId,
  after: snapshotId.nullable(),
  kept: z.boolean(),
  added: count,
  modified: count,
  deleted: count,
  files: z.array(fileChangeSchema).overwrite(bounded),
});
