import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { replayException } from "@/lib/replay/replay-exception";
import type { ReplayOptions } from "@/lib/replay/replay-runs";
import type { ReplayReport } from "@/lib/replay/report";
import { readExceptionRow } from "./rows";

export async function getExceptionReplay(
  ctx: Context,
  id: string,
  options?: ReplayOptions,
): Promise<ReplayReport> {
  requireRole(ctx.actor, "reviewer");
  return replayException(ctx, await readExceptionRow(ctx.db, id), options);
}
