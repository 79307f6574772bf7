import type { Role } from "@/db/schema/values";
import { AppError } from "./errors";

export interface Actor {
  kind: "user" | "token" | "system";
  id: string;
  name: string;
  role: Role;
}

/** The console itself, for what it does at start-up. */
export const SYSTEM_ACTOR: Actor = { kind: "system", id: "system", name: "Sandbox Audit", role: "admin" };

export const ENVIRONMENT_ACTOR: Actor = {
  kind: "token",
  id: "environment",
  name: "SANDBOX_AUDIT_ADMIN_TOKEN",
  role: "admin",
};

/** Someone at the console's own machine, who has its data folder or its DATABASE_URL. */
export const COMMAND_LINE_ACTOR: Actor = {
  kind: "token",
  id: "command-line",
  name: "Command line",
  role: "admin",
};

const ALSO_HOLDS: Record<Role, readonly Role[]> = {
  admin: ["reviewer", "reader", "collector"],
  reviewer: ["reader"],
  reader: [],
  collector: [],
};

export function hasRole(actor: Pick<Actor, "role">, role: Role): boolean {
  return actor.role === role || ALSO_HOLDS[actor.role].includes(role);
}

/** Throws unless the actor holds at least one of the roles. */
export function requireRole(actor: Actor, ...anyOf: Role[]): void {
  if (anyOf.some((role) => hasRole(actor, role))) return;
  throw new AppError("forbidden", `This needs the ${anyOf.join(" or ")} role, and yours is ${actor.role}.`);
}
