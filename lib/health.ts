import { z } from "zod";
import { runtime } from "./runtime";

export const healthSchema = z.object({ status: z.literal("ok") });

export async function checkHealth(): Promise<z.infer<typeof healthSchema>> {
  await runtime().pool.query("select 1");
  return { status: "ok" };
}
