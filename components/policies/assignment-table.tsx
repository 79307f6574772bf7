import Link from "next/link";
import type { ReactNode } from "react";
import type { StoredAssignment } from "@/lib/console/policies/assignments/assignment";
import { describeAssignment } from "@/lib/policy/assignment";
import { visible } from "@/lib/text/visible";
import { policyPath } from "../paths";
import { Code } from "../ui/code";
import { type Column, Table } from "../ui/table";
import { RemoveButton } from "./assignment-buttons";

const COLUMNS: Column<StoredAssignment>[] = [
  { title: "Jobs with", cell: (assignment) => <Code>{describeAssignment(assignment)}</Code> },
  {
    title: "Policy",
    cell: ({ policy }) => (
      <Link href={policyPath(policy)} prefetch={false} className="link">
        {policy}
      </Link>
    ),
  },
  { title: "Assigned by", kind: "detail", cell: ({ author }) => <bdi>{visible(author)}</bdi> },
];

const ACTIONS: Column<StoredAssignment> = {
  title: "Actions",
  kind: "actions",
  cell: (assignment) => <RemoveButton assignment={assignment} />,
};

export function AssignmentTable({
  rows,
  isAdmin,
}: {
  rows: StoredAssignment[];
  isAdmin: boolean;
}): ReactNode {
  return (
    <Table
      label="Assignments"
      columns={isAdmin ? [...COLUMNS, ACTIONS] : COLUMNS}
      rows={rows}
      keyOf={({ id }) => id}
      empty="No assignments yet, so every job that names no policy gets default."
    />
  );
}
