import Link from "next/link";
import type { ReactNode } from "react";
import type { RunDetail } from "@/lib/console/runs/get";
import { isPolicyName } from "@/lib/policy/names";
import { AllowanceText } from "../exceptions/allowance-text";
import { exceptionPath, policyPath } from "../paths";
import { Fact } from "../ui/facts";

const MAX_EXCEPTIONS_SHOWN = 5;

/** Where a run's policy came from. Its hash follows. */
export function PolicyOrigin({ policy }: { policy: NonNullable<RunDetail["policy"]> }): ReactNode {
  const { name, source, version } = policy;
  if (source === "file") return "a file, hash";
  if (version === null || !isPolicyName(name)) return "hash";
  return (
    <>
      <Link href={policyPath(name)} prefetch={false} className="link">
        {version === 0 ? "built-in preset" : `version ${version}`}
      </Link>
      , hash
    </>
  );
}

function ExceptionList({ exceptions }: Pick<RunDetail, "exceptions">): ReactNode {
  return (
    <ul>
      {exceptions.map((exception, index) => (
        <li key={index}>
          <Link href={exceptionPath(exception.id)} prefetch={false} className="link">
            May <AllowanceText allowance={exception} />
          </Link>
        </li>
      ))}
    </ul>
  );
}

export function ExceptionsFact({ exceptions }: Pick<RunDetail, "exceptions">): ReactNode {
  if (exceptions.length === 0) return null;
  const rest = exceptions.slice(MAX_EXCEPTIONS_SHOWN);
  return (
    <Fact name="Exceptions">
      <ExceptionList exceptions={exceptions.slice(0, MAX_EXCEPTIONS_SHOWN)} />
      {rest.length > 0 && (
        <details>
          <summary className="cursor-pointer text-muted">{rest.length} more</summary>
          <ExceptionList exceptions={rest} />
        </details>
      )}
    </Fact>
  );
}
