import type { ReactNode } from "react";
import { pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { AssignButton } from "@/components/policies/assignment-buttons";
import { AssignmentTable } from "@/components/policies/assignment-table";
import { ASSIGNMENTS_PATH, withQuery } from "@/components/paths";
import { PolicySectionTabs } from "@/components/policies/section-tabs";
import { Button } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { Field } from "@/components/ui/field";
import { PageHeader } from "@/components/ui/page-header";
import { Panel, Section } from "@/components/ui/panel";
import { hasRole } from "@/lib/console/base/roles";
import { listAssignments } from "@/lib/console/policies/assignments/list";
import { listPolicies } from "@/lib/console/policies/list";
import { assignmentFor, describeAssignment } from "@/lib/policy/assignment";

export default async function AssignmentsPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(ASSIGNMENTS_PATH, query));
  const [{ assignments }, { policies }] = await Promise.all([listAssignments(ctx), listPolicies(ctx)]);
  const isAdmin = hasRole(ctx.actor, "admin");
  const [host, labels] = [String(query.host ?? "").trim(), String(query.labels ?? "")];
  const pairs = [...labels.matchAll(/([^=\s,]+)=([^\s,]*)/g)].map(([, name, value]) => [name, value]);
  const applying = assignmentFor(assignments, { host, labels: Object.fromEntries(pairs) });

  return (
    <>
      <PageHeader
        title="Assignments"
        actions={isAdmin && <AssignButton policies={policies.map(({ name }) => name)} />}
      >
        A job that has no <Code>--policy</Code> gets the policy of the first row that it matches.
      </PageHeader>
      <PolicySectionTabs current={ASSIGNMENTS_PATH} />
      <AssignmentTable rows={assignments} isAdmin={isAdmin} />
      <Section title="Which policy would a job get?">
        <Panel className="grid gap-3 p-3">
          <form className="flex flex-wrap items-end gap-3">
            <Field
              label="Its labels"
              name="labels"
              defaultValue={labels}
              placeholder="team=data stage=prod"
            />
            <Field label="Its host" name="host" defaultValue={host} />
            <Button type="submit">Check</Button>
          </form>
          {(host || labels) && (
            <p role="status">
              It gets <Code>{applying?.policy ?? "default"}</Code>,{" "}
              {applying ? (
                <>
                  by its <Code>{describeAssignment(applying)}</Code>
                </>
              ) : (
                "since no assignment matches"
              )}
              .
            </p>
          )}
        </Panel>
      </Section>
    </>
  );
}
