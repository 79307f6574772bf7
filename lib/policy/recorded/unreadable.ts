/** Ingest keeps whatever a sender says of a run, so judging it again can fail in ways that no schema rules out. */
export const UNREADABLE_RUN = "Something that the run recorded cannot be read, so it is not judged.";

/** Undefined when the work throws. It must do no I/O, so that only its input can be at fault. */
export function ifReadable<Result extends object | boolean>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
