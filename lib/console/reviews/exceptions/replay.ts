import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { replayException } from "@/lib/console/policies/replay/replay-exception";
import type { ReplayOptions } from "@/lib/console/policies/replay/replay-runs";
import type { ReplayReport } from "@/lib/console/policies/replay/report";
import { readExceptionRow } from "@/lib/console/records/exception-rows";

export async function getExceptionReplay(
  ctx: Context,
  id: string,
  options?: ReplayOptions,
): Promise<ReplayReport> {
  requireRole(ctx.actor, "reviewer");
  return replayException(ctx, await readExceptionRow(ctx.db, id), options);
}
