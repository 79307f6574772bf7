import { ChevronDown } from "lucide-react";
import type { ReactNode } from "react";
import type { AssignableUser } from "@/lib/console/access/users/list-assignable";
import type { Review } from "@/lib/console/records/review";
import { visible } from "@/lib/text/visible";
import { Button } from "../ui/button";
import { KeyHint } from "../ui/key-hint";
import { useShortcuts } from "../ui/keyboard";
import { Menu, MenuItem } from "../ui/menu";
import { Person } from "../ui/person";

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
      <Menu
        className="max-w-72"
        disabled={choices.length === 0}
        button={
          <Button>
            Assign <ChevronDown aria-hidden className="text-muted" />
          </Button>
        }
      >
        {choices.map(({ id, name }) => (
          <MenuItem key={id ?? ""} onSelect={() => onAssign(id)}>
            <span className="truncate">{visible(name)}</span>
          </MenuItem>
        ))}
      </Menu>
    </div>
  );
}
