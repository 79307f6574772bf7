import { z } from "zod";
import type { analyses } from "@/db/schema";
import { ANALYSIS_STATUSES } from "@/lib/events/types";

export const analysisSchema = z.object({
  id: z.string(),
  status: z.enum(ANALYSIS_STATUSES),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});
export type Analysis = z.infer<typeof analysisSchema>;

export function toAnalysis(row: typeof analyses.$inferSelect): Analysis {
  return {
    id: row.id,
    status: row.status,
    created_at: row.createdAt.toISOString(),
    updated_at: row.updatedAt.toISOString(),
  };
}
