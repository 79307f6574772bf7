import { z } from "zod";
import { storable } from "@/lib/events/fields";
import type { RunFacts } from "../context";
import { ALLOWANCE_KINDS, type PolicyException } from "../exception";
import { READ_GROUPS } from "../read-groups";

const text = z.string().overwrite(storable);

export const policyExceptionSchema: z.ZodType<PolicyException> = z.object({
  id: text,
  kind: z.enum(ALLOWANCE_KINDS),
  target: text,
  expires_at: text.nullable(),
});

export const runFactsSchema: z.ZodType<RunFacts> = z.object({
  privateFolder: text.optional(),
  jobHome: text.optional(),
  privateTemporary: z.object({ folders: z.array(text), shared: z.array(text) }).optional(),
  temporaryFolder: text.optional(),
  granted: z.object({ read: z.array(text), write: z.array(text) }).optional(),
  found: z.array(z.object({ path: text, group: z.enum(READ_GROUPS), why: text })).optional(),
  repository: z.object({ workTree: text, commonFolder: text, isWritable: z.boolean() }).optional(),
  withheld: z.array(text).optional(),
  writableFiles: z.array(text).optional(),
  hasImage: z.boolean().optional(),
  withheldVariables: z.array(text).optional(),
  moved: z.record(text, text).optional(),
  cores: z.int().min(1),
  hidden: z.array(text),
  sealed: z.array(text),
  protectedTargets: z.array(text).optional(),
  stdio: z.array(z.object({ path: text, writable: z.boolean() })),
  aliases: z.record(text, z.array(text)),
  matches: z.record(text, z.array(text)).optional(),
  exceptionLinks: z.record(text, text).optional(),
  localAddresses: z.array(text),
  console: z.object({ host: text, port: z.int() }).optional(),
});
