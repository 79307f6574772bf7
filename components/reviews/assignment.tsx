import { ChevronDown } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import type { Review } from "@/lib/reviews/review";
import type { AssignableUser } from "@/lib/users/list-assignable";
import { visible } from "@/lib/text/visible";
import { Button } from "../ui/button";
import { Person } from "./person";
import { KeyHint, useShortcuts } from "./shortcuts";

interface Props {
  assignee: Review["assignee"];
  reviewerId: string;
  users: AssignableUser[];
  onClaim(): void;
  onAssign(userId: string | null): void;
}

export function Assignment({ assignee, reviewerId, users, onClaim, onAssign }: Props): ReactNode {
  const isMine = assignee?.id === reviewerId;
  const toggle = isMine ? () => onAssign(null) : onClaim;
  useShortcuts({ c: toggle });
  const choices = [...users, ...(assignee ? [{ id: null, name: "Nobody" }] : [])];
  return (
    <div className="flex flex-wrap items-center gap-2">
      <p aria-live="polite" className="min-w-0 grow text-muted">
        {!assignee ? (
          "Unclaimed"
        ) : isMine ? (
          "Yours"
        ) : (
          <>
            With <Person name={assignee.name} />
          </>
        )}
      </p>
      {(!assignee || isMine) && (
        <Button aria-keyshortcuts="c" onClick={toggle}>
          {isMine ? "Give up" : "Claim"} <KeyHint>c</KeyHint>
        </Button>
      )}
      <DropdownMenu.Root modal={false}>
        <DropdownMenu.Trigger asChild disabled={choices.length === 0}>
          <Button>
            Assign <ChevronDown aria-hidden className="text-muted" />
          </Button>
        </DropdownMenu.Trigger>
        <DropdownMenu.Portal>
          <DropdownMenu.Content
            align="end"
            sideOffset={4}
            collisionPadding={8}
            className="z-20 max-h-(--radix-dropdown-menu-content-available-height) max-w-72 min-w-44 overflow-y-auto rounded-lg border bg-surface p-1 shadow-lg"
          >
            {choices.map(({ id, name }) => (
              <DropdownMenu.Item
                key={id ?? ""}
                onSelect={() => onAssign(id)}
                className="cursor-pointer truncate rounded px-2 leading-8 outline-none data-highlighted:bg-sunken"
              >
                {visible(name)}
              </DropdownMenu.Item>
            ))}
          </DropdownMenu.Content>
        </DropdownMenu.Portal>
      </DropdownMenu.Root>
    </div>
  );
}
