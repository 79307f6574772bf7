import type { ReactNode } from "react";
import type { ListedToken } from "@/lib/console/access/tokens/list";
import { visible } from "@/lib/text/visible";
import { Ago } from "../ui/ago";
import { Badge } from "../ui/badge";
import { type Column, Table } from "../ui/table";
import { RevokeButton } from "./token-buttons";

const COLUMNS: Column<ListedToken>[] = [
  {
    title: "Token",
    cell: ({ name, role, created_at, created_by, revoked_at }) => (
      <>
        <bdi className={revoked_at ? "text-muted line-through" : "font-medium"}>{visible(name)}</bdi>
        <div className="text-xs text-muted capitalize md:hidden">{role}</div>
        <div className="text-xs text-muted max-md:hidden">
          Created <Ago iso={created_at} />{" "}
          {created_by && (
            <>
              by <bdi>{visible(created_by)}</bdi>
            </>
          )}
        </div>
      </>
    ),
  },
  {
    title: "Role",
    kind: "detail",
    cell: ({ role }) => <span className="whitespace-nowrap capitalize">{role}</span>,
  },
  {
    title: "Last used",
    cell: ({ last_used_at }) =>
      last_used_at ? <Ago iso={last_used_at} /> : <span className="whitespace-nowrap text-muted">never</span>,
  },
  {
    title: "Actions",
    kind: "actions",
    cell: (token) => (token.revoked_at ? <Badge>Revoked</Badge> : <RevokeButton token={token} />),
  },
];

export function TokenTable({ tokens }: { tokens: ListedToken[] }): ReactNode {
  return (
    <Table
      label="Tokens"
      columns={COLUMNS}
      rows={tokens}
      keyOf={({ id }) => id}
      empty="No tokens yet. Create one for each machine that runs jobs."
    />
  );
}
