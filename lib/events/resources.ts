import { z } from "zod";
import type { RunResources } from "./types";

export const resourcesSchema: z.ZodType<RunResources, RunResources> = z.object({
  peak_rss_bytes: z.number(),
  cpu_seconds: z.number(),
  read_bytes: z.number(),
  write_bytes: z.number(),
  peak_processes: z.number(),
  peak_open_files: z.number(),
  peak_sockets: z.number(),
  samples: z
    .array(
      z.object({ at_ms: z.number(), rss_bytes: z.number(), cpu_percent: z.number(), processes: z.number() }),
    )
    .max(1000),
});
