import Link from "next/link";
import type { ReactNode } from "react";
import { ExceptionList } from "@/components/exceptions/exception-list";
import { EXCEPTIONS_PATH, withQuery } from "@/components/paths";
import { Workbench } from "@/components/policies/workbench";
import { Panel, Section } from "@/components/ui/panel";
import type { Context } from "@/lib/console/base/context";
import { hasRole } from "@/lib/console/base/roles";
import type { PolicyVersion } from "@/lib/console/policies/policy";
import { usualFolders } from "@/lib/console/policies/usual-folders";
import { getActiveExceptions } from "@/lib/console/records/active-exceptions";
import { listExceptions } from "@/lib/console/reviews/exceptions/list";

const EXCEPTIONS_SHOWN = 20;

interface Props {
  ctx: Context;
  name: string;
  policy: PolicyVersion | undefined;
  isNew: boolean;
}

export async function EditView({ ctx, name, policy, isNew }: Props): Promise<ReactNode> {
  const [folders, forEveryRun, approved] = await Promise.all([
    usualFolders(ctx, name),
    getActiveExceptions(ctx, { policy: name, source: "console" }),
    listExceptions(ctx, { policy: name, status: "approved", limit: EXCEPTIONS_SHOWN }),
  ]);
  const all = (
    <Link
      href={withQuery(EXCEPTIONS_PATH, { policy: name, status: "approved" })}
      prefetch={false}
      className="link"
    >
      Manage
    </Link>
  );
  return (
    <Workbench
      key={name}
      name={name}
      policy={policy}
      takesSuggestion={isNew}
      canSave={hasRole(ctx.actor, "admin")}
      canReplay={hasRole(ctx.actor, "reviewer")}
      folders={folders}
      exceptions={forEveryRun.exceptions}
    >
      <Section title="Active exceptions" aside={all}>
        {approved.exceptions.length > 0 ? (
          <ExceptionList exceptions={approved.exceptions} />
        ) : (
          <Panel className="p-3 text-muted">None. A reviewer proposes one from a review task.</Panel>
        )}
        {approved.next_cursor && <p className="text-muted">These are the newest {EXCEPTIONS_SHOWN}.</p>}
      </Section>
    </Workbench>
  );
}
