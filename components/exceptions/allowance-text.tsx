import type { ReactNode } from "react";
import type { Allowance } from "@/lib/policy/exception";
import { allowanceWords } from "@/lib/policy/exceptions/values";
import { Code } from "../ui/code";

/** Continues "Runs may". The target is never shortened, since it is what an admin approves. */
export function AllowanceText({ allowance }: { allowance: Allowance }): ReactNode {
  const { before, after } = allowanceWords(allowance.kind);
  return (
    <>
      {before} <Code>{allowance.target}</Code>
      {after && ` ${after}`}
    </>
  );
}
