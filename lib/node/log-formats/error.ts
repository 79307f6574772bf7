/** The whole file is refused, before any of it is stored. The message is a sentence for whoever sent it. */
export class UnreadableFile extends Error {
  override readonly name = "UnreadableFile";
}

/** One record is left out, and the rest of the file still loads. */
export class BadRecord extends Error {
  override readonly name = "BadRecord";
}
