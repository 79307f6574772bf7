import { log } from "../base/log";
import { problemFor } from "./problem";

export const PROGRESS_LINES = "application/jsonl";

const INTERVAL_MS = 250;

/**
 * Answers at once, with `{progress}` lines and then one of `{result}` or `{problem}`.
 * The work goes on if the client leaves.
 */
export function progressLines(work: (report: (progress: unknown) => void) => Promise<unknown>): Response {
  let isOpen = true;
  let reportedAt = -Infinity;
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      const write = (line: object): void => {
        if (isOpen) controller.enqueue(Buffer.from(`${JSON.stringify(line)}\n`));
      };
      work((progress) => {
        if (performance.now() - reportedAt < INTERVAL_MS) return;
        reportedAt = performance.now();
        write({ progress });
      })
        .then(
          (result) => write({ result }),
          async (error: unknown) => write({ problem: await problemFor(error).json() }),
        )
        .then(() => isOpen && controller.close())
        .catch((err: unknown) => log.error({ err }, "a reply failed midway"));
    },
    cancel: () => void (isOpen = false),
  });
  // `no-transform` keeps compression from holding lines back.
  const headers = { "content-type": PROGRESS_LINES, "cache-control": "no-store, no-transform" };
  return new Response(body, { headers });
}
