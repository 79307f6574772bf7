import { log } from "@/lib/log";

/** Streams a file at the client's pace. A failure midway cuts the connection, so the file never looks whole. */
export function download(pieces: AsyncGenerator<string>, fileName: string, type: string): Response {
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await pieces.next().catch((err: unknown) => {
        log.error({ err, file: fileName }, "a download failed midway");
        throw err;
      });
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
    cancel: async () => void (await pieces.return(undefined)),
  });
  const disposition = `attachment; filename="${fileName.replace(/[^\w.-]/g, "_")}"`;
  return new Response(body, {
    headers: { "content-type": type, "content-disposition": disposition, "cache-control": "no-store" },
  });
}
