import { log } from "../base/log";

export const JSON_LINES = "application/jsonl";

/** Enough for a line's end and the bracket or quote before it. */
const HELD_BACK_BYTES = 3;

/**
 * Streams a file of lines at the client's pace. A failure midway cuts the connection. A proxy that speaks
 * HTTP/1.0 passes that on as a normal end, so until the file is whole, what has been sent stops inside a line.
 */
export function download(pieces: AsyncGenerator<string>, fileName: string, type: string): Response {
  let held = Buffer.alloc(0);
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value = "" } = await pieces.next().catch((err: unknown) => {
        log.error({ err, file: fileName }, "a download failed midway");
        throw err;
      });
      const bytes = Buffer.concat([held, Buffer.from(value)]);
      const end = done ? bytes.length : Math.max(0, bytes.length - HELD_BACK_BYTES);
      held = bytes.subarray(end);
      controller.enqueue(bytes.subarray(0, end));
      if (done) controller.close();
    },
    cancel: async () => void (await pieces.return(undefined)),
  });
  const disposition = `attachment; filename="${fileName.replace(/[^\w.-]/g, "_")}"`;
  return new Response(body, {
    headers: { "content-type": type, "content-disposition": disposition, "cache-control": "no-store" },
  });
}
