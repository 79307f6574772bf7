import type { ReactNode } from "react";
import type { VersionSummary } from "@/lib/console/policies/policy";
import { Ago } from "../ui/ago";
import { Person } from "../ui/person";

export function versionLabel(version: number): string {
  return version === 0 ? "Built in" : `Version ${version}`;
}

/** For server components, as `Ago` is. */
export function SavedBy({ version: { author, created_at } }: { version: VersionSummary }): ReactNode {
  if (author === null || created_at === null) return null;
  return (
    <>
      <Ago iso={created_at} /> by <Person name={author} />
    </>
  );
}
