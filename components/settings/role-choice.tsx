import type { ReactNode } from "react";
import type { Role } from "@/db/schema/values";

const POWERS: Record<Role, string> = {
  collector: "Sends events, and reads none.",
  reader: "Sees events, runs and reviews.",
  reviewer: "Also gives verdicts and quarantines.",
  admin: "Also manages users and tokens.",
};

export const USER_ROLES: Role[] = ["reader", "reviewer", "admin"];

export function RoleChoice({ roles, initial }: { roles: Role[]; initial: Role }): ReactNode {
  return (
    <fieldset>
      <legend className="mb-1.5 font-medium">Role</legend>
      <div className="divide-y overflow-hidden rounded-md border border-edge">
        {roles.map((role) => (
          <label
            key={role}
            className="flex cursor-pointer items-center gap-2.5 px-2.5 py-2 has-checked:bg-accent/5"
          >
            <input
              type="radio"
              name="role"
              value={role}
              defaultChecked={role === initial}
              className="shrink-0 accent-accent"
            />
            <span className="w-18 shrink-0 font-medium capitalize">{role}</span>
            <span className="text-xs text-muted">{POWERS[role]}</span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
