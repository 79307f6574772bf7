import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { newPolicyPath, POLICIES_PATH, withQuery } from "@/components/paths";
import { NameButton } from "@/components/policies/name-button";
import { PolicyTable } from "@/components/policies/policy-table";
import { PolicySectionTabs } from "@/components/policies/section-tabs";
import { Code } from "@/components/ui/code";
import { PageHeader } from "@/components/ui/page-header";
import { Section } from "@/components/ui/panel";
import { hasRole } from "@/lib/console/base/roles";
import { listPolicies } from "@/lib/console/policies/list";
import { isPolicyName } from "@/lib/policy/names";

/** `?new=NAME` leads on to the editor, or asks for another name if that one will not do. */
export default async function PoliciesPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(POLICIES_PATH, query));
  const { policies } = await listPolicies(ctx);
  const isAdmin = hasRole(ctx.actor, "admin");

  const wanted = isAdmin && typeof query.new === "string" ? query.new : undefined;
  const isTaken = policies.some(({ name }) => name === wanted);
  if (wanted && isPolicyName(wanted) && !isTaken) redirect(newPolicyPath(wanted));
  const refused = wanted === undefined ? undefined : isTaken ? "taken" : "invalid";

  return (
    <>
      <PageHeader
        title="Policies"
        actions={isAdmin && <NameButton primary label="New policy" initial={wanted} refused={refused} />}
      >
        What a job may do. A run fetches its policy as it starts, by <Code>--policy NAME</Code>.
      </PageHeader>
      <PolicySectionTabs current={POLICIES_PATH} />
      <Section title="Named policies">
        <PolicyTable label="Named policies" policies={policies.filter(({ preset }) => !preset)} />
      </Section>
      <Section title="Presets">
        <PolicyTable label="Presets" policies={policies.filter(({ preset }) => preset)} />
      </Section>
    </>
  );
}
