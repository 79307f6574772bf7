import type { ReactNode } from "react";
import type { Actor } from "@/lib/console/base/roles";
import { visible } from "@/lib/text/visible";
import { Badge } from "../ui/badge";
import { Button } from "../ui/button";

export function Account({ actor, signOut }: { actor: Actor; signOut(): Promise<void> }): ReactNode {
  return (
    <>
      <span className="truncate">{visible(actor.name)}</span>
      <Badge>{actor.role}</Badge>
      {actor.kind === "user" && (
        <form action={signOut} className="-mr-2">
          <Button type="submit" variant="quiet">
            Sign out
          </Button>
        </form>
      )}
    </>
  );
}
