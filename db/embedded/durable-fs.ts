import { fsyncSync } from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import { isOutOfSpace } from "../failures";

/**
 * PGlite starts Postgres with `-F`, which turns fsync off. Its `fdatasync` does nothing, so the log must use
 * `fsync`. The bound on the log keeps recovery short, and the folder small.
 */
export const DURABLE_START = [
  ...PGlite.defaultStartParams.filter((parameter) => parameter !== "-F"),
  ...["wal_sync_method=fsync", "max_wal_size=256MB", "min_wal_size=32MB"].flatMap((each) => ["-c", each]),
];

/** The parts of Emscripten's layer over Node's file system that are changed here. */
interface EmscriptenNodeFs {
  stream_ops: { fsync?(stream: { nfd: number }): number };
  tryFSOperation<Result>(operation: () => Result): Result;
}

/** PGlite's folder on disk, with the `fsync` that it lacks. */
export class DurableFs extends NodeFS {
  /** `onFull` must not return: Postgres answers a failed write of its log with a panic, in which PGlite spins. */
  constructor(
    folder: string,
    private readonly onFull: () => never,
  ) {
    super(folder);
  }

  override async init(...given: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...given);
    const patch = (module: unknown): void => this.patch((module as { NODEFS: EmscriptenNodeFs }).NODEFS);
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), patch] } };
  }

  private patch(layer: EmscriptenNodeFs): void {
    const translateErrors = layer.tryFSOperation.bind(layer);
    layer.tryFSOperation = (operation) =>
      translateErrors(() => {
        try {
          return operation();
        } catch (error) {
          if (isOutOfSpace(error)) this.onFull();
          throw error;
        }
      });
    layer.stream_ops.fsync = ({ nfd }) => {
      try {
        fsyncSync(nfd);
        return 0;
      } catch (error) {
        if (isOutOfSpace(error)) this.onFull();
        // After a failed sync nobody knows what is on disk, and only recovery from the log can tell.
        console.error(`sandbox-audit: the database could not sync a file: ${error}`);
        process.exit(1);
      }
    };
  }
}
