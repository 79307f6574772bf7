import type { ReactNode } from "react";
import type { User } from "@/lib/console/access/users/user";
import { visible } from "@/lib/text/visible";
import { Badge } from "../ui/badge";
import { type Column, Table } from "../ui/table";
import { UserMenu } from "./user-menu";

const STATUS_BADGES = {
  active: <Badge tone="good">Active</Badge>,
  invited: <Badge tone="low">Invited</Badge>,
  disabled: <Badge>Disabled</Badge>,
};

export function UserTable({ users, ownId }: { users: User[]; ownId: string }): ReactNode {
  const columns: Column<User>[] = [
    {
      title: "User",
      cell: ({ id, name, email }) => (
        <>
          <bdi className="font-medium">{visible(name)}</bdi>
          {id === ownId && <span className="text-muted"> (you)</span>}
          <div className="text-xs text-muted">{email}</div>
        </>
      ),
    },
    { title: "Role", cell: ({ role }) => <span className="whitespace-nowrap capitalize">{role}</span> },
    { title: "Status", cell: ({ status }) => STATUS_BADGES[status] },
    {
      title: "Actions",
      kind: "actions",
      cell: (user) => <UserMenu user={user} isSelf={user.id === ownId} />,
    },
  ];
  return (
    <Table
      label="Users"
      columns={columns}
      rows={users}
      keyOf={({ id }) => id}
      empty="No users yet. Invite an admin first."
    />
  );
}
