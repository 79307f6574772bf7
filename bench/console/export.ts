import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { EXPORT_FORMATS } from "@/lib/events/types";
import type { TestConsole } from "@/tests/support/console";
import { CAPPED_HEAP, megabytesOf } from "../memory";
import { API } from "./http";
import type { Case, Result } from "./site";

const SAMPLE_EVERY_LINES = 10_000;
const FLAT = 1.15;
const LINE_END = 0x0a;

/** Reads the whole export, and gives its lines and the console's resident size along the way. */
async function download(app: TestConsole, format: string): Promise<{ lines: number; sizes: number[] }> {
  const headers = { authorization: `Bearer ${app.adminToken}`, "accept-encoding": "identity" };
  const request = get(`${app.url}${API}/export?format=${format}`, { headers });
  const [reply] = (await once(request, "response")) as [IncomingMessage];
  const sizes: number[] = [];
  let lines = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    for (let at = chunk.indexOf(LINE_END); at >= 0; at = chunk.indexOf(LINE_END, at + 1)) {
      if (lines++ % SAMPLE_EVERY_LINES === 0) sizes.push(megabytesOf(app.process.pid, "VmRSS"));
    }
  }
  return { lines, sizes };
}

/** Every event of the small database, from a new console for each format. */
export const exportAll: Case = async (site) => {
  const results: Result[] = [];
  for (const format of EXPORT_FORMATS) {
    const started = performance.now();
    const { lines, sizes } = await site.withConsole("small", (app) => download(app, format), CAPPED_HEAP);
    const seconds = (performance.now() - started) / 1000;
    const rows = lines - Number(format === "csv");
    if (rows !== site.eventsIn("small")) throw new Error(`The ${format} export has ${rows} rows.`);

    const half = Math.ceil(sizes.length / 2);
    const [early, late] = [Math.max(...sizes.slice(0, half)), Math.max(...sizes.slice(half))];
    results.push({
      title: `Export as ${format}`,
      figures: `${rows.toLocaleString("en")} rows in ${seconds.toFixed(1)} s`,
      result: `at most ${early.toFixed(0)} MB in the first half, ${late.toFixed(0)} MB in the second`,
      target: { text: "flat", met: late <= early * FLAT },
    });
  }
  return results;
};
