import { z } from "zod";
import type { Queryable } from "@/db/client";
import { assignments } from "@/db/schema";
import { textSchema } from "@/lib/events/fields";
import { inPrecedence } from "@/lib/policy/assignment";

/** A form sends an empty text for a field that was left blank. */
const optional = (text: z.ZodString): z.ZodType<string | null, string | null | undefined> =>
  text.nullish().transform((value) => value || null);

export const selectorSchema = z
  .object({
    label: optional(
      textSchema(300)
        .trim()
        .regex(/^$|^[^=\s]+=(?!\s)/, "must be KEY=VALUE, such as team=data"),
    ),
    host: optional(
      textSchema(255)
        .trim()
        .toLowerCase()
        .regex(/^[\w.*-]*$/, "must be one host's name, in which * stands for any characters"),
    ),
  })
  .refine(({ label, host }) => label !== null || host !== null, "An assignment needs a label or a host.");

export const assignmentSchema = z.object({
  id: z.string(),
  label: z.string().nullable(),
  host: z.string().nullable(),
  policy: z.string(),
  author: z.string(),
  created_at: z.string(),
});
export type StoredAssignment = z.infer<typeof assignmentSchema>;

export function assignmentOf(row: typeof assignments.$inferSelect): StoredAssignment {
  const { id, label, host, policyName, authorName, createdAt } = row;
  return {
    id,
    label: label || null,
    host: host || null,
    policy: policyName,
    author: authorName,
    created_at: createdAt.toISOString(),
  };
}

/** In the order in which they are tried. */
export async function allAssignments(db: Queryable): Promise<StoredAssignment[]> {
  const rows = await db.select().from(assignments).orderBy(assignments.createdAt, assignments.id);
  return inPrecedence(rows.map(assignmentOf));
}
