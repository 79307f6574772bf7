import { ChevronRight, ChevronsLeft } from "lucide-react";
import type { ReactNode } from "react";
import { type Query, withQuery } from "../paths";
import { ButtonLink } from "./button";

/** Links for a keyset-paged list. A cursor only leads onward; the browser's Back button leads back. */
export function Pager({
  path,
  query,
  nextCursor,
}: {
  path: string;
  query: Query;
  nextCursor: string | null;
}): ReactNode {
  if (!query.cursor && !nextCursor) return null;
  return (
    <nav aria-label="Pages" className="flex justify-end gap-2">
      {query.cursor && (
        <ButtonLink href={withQuery(path, { ...query, cursor: undefined })} prefetch={false}>
          <ChevronsLeft aria-hidden /> Newest
        </ButtonLink>
      )}
      {nextCursor && (
        <ButtonLink href={withQuery(path, { ...query, cursor: nextCursor })} prefetch={false}>
          Older <ChevronRight aria-hidden />
        </ButtonLink>
      )}
    </nav>
  );
}
