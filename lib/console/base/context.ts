import type { Database } from "@/db/client";
import type { Actor } from "./roles";

/** What every verb takes: the database, and who is asking. */
export interface Context {
  db: Database;
  actor: Actor;
}
