import type { ReactNode } from "react";
import { Badge, SeverityBadge } from "../ui/badge";
import { type OutlineNode, worse } from "./outline";

export function NewMark({ children = "New" }: { children?: string }): ReactNode {
  return <Badge tone="low">{children}</Badge>;
}

/** A closed row also shows the marks of what it hides. */
export function Marks({
  node,
  closed,
  newLabel,
}: {
  node: OutlineNode;
  closed: boolean;
  newLabel?: string;
}): ReactNode {
  const worst = worse(node.row.worst, closed ? node.worstBelow : undefined);
  return (
    <>
      {worst && <SeverityBadge severity={worst} />}
      {node.row.isNew ? (
        <NewMark>{newLabel}</NewMark>
      ) : (
        closed && node.newBelow && <NewMark>New inside</NewMark>
      )}
    </>
  );
}
