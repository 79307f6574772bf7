import { z } from "zod";
import { storable } from "@/lib/events/fields";
import type { RunFacts } from "./context";
import { ALLOWANCE_KINDS, type PolicyException } from "./exception";

const text = z.string().overwrite(storable);

export const policyExceptionSchema: z.ZodType<PolicyException> = z.object({
  id: text,
  kind: z.enum(ALLOWANCE_KINDS),
  target: text,
  expires_at: text.nullable(),
});

export const runFactsSchema: z.ZodType<RunFacts> = z.object({
  privateFolder: text.optional(),
  temporaryFolder: text.optional(),
  cores: z.int().min(1),
  hidden: z.array(text),
  sealed: z.array(text),
  protectedTargets: z.array(text).optional(),
  stdio: z.array(z.object({ path: text, writable: z.boolean() })),
  aliases: z.record(text, z.array(text)),
  exceptionLinks: z.record(text, text).optional(),
  localAddresses: z.array(text),
  console: z.object({ host: text, port: z.int() }).optional(),
});
