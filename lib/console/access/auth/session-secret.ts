import type { Queryable } from "@/db/client";
import { settings } from "@/db/schema";
import { newSecret } from "../tokens/secret";

/** The key that signs session cookies. Whichever replica starts first makes it. */
export async function storedSessionSecret(db: Queryable): Promise<string> {
  const value = newSecret();
  const [stored] = await db
    .insert(settings)
    .values({ name: "session_secret", value })
    .onConflictDoUpdate({ target: settings.name, set: { name: "session_secret" } })
    .returning();
  return stored?.value ?? value;
}
