import { z } from "zod";
import { within } from "../base/deadline";
import { DISK_IS_FULL } from "../base/disk";
import { AppError } from "../base/errors";
import { runtime } from "../base/runtime";

const TIMEOUT_MS = 10_000;

export const healthSchema = z.object({ status: z.literal("ok") });

export async function checkHealth(): Promise<z.infer<typeof healthSchema>> {
  if (runtime().disk.state === "full") throw new AppError("unavailable", DISK_IS_FULL);
  // This table is nearly always empty, and on Citus every worker has a part of it.
  if (await within(TIMEOUT_MS, runtime().pool.query("select count(*) from run_removal")))
    return { status: "ok" };
  throw new AppError("unavailable", `The database is unavailable: no answer in ${TIMEOUT_MS / 1000} s.`);
}
