import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { policyPath, withQuery } from "@/components/paths";
import { TrialNotice } from "@/components/policies/trial-notice";
import { SavedBy, versionLabel } from "@/components/policies/version-label";
import { Code } from "@/components/ui/code";
import { PageHeader } from "@/components/ui/page-header";
import { TabLink } from "@/components/ui/tab-link";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";
import { getPolicy } from "@/lib/console/policies/get";
import { isPolicyName } from "@/lib/policy/names";
import { EditView } from "./edit-view";
import { HistoryView } from "./history-view";
import { PresetView } from "./preset-view";

const TABS = [
  { view: undefined, label: "Policy" },
  { view: "history", label: "History" },
  { view: "presets", label: "What the presets hold" },
];

export default async function PolicyPage({
  params,
  searchParams,
}: QueryProps & { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id: name } = await params;
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(policyPath(name), query));
  const found = await attempt(() => getPolicy(ctx, name));
  const policy = found instanceof AppError ? undefined : found;
  const isNew = query.new !== undefined && isPolicyName(name) && hasRole(ctx.actor, "admin");
  if (!policy && !isNew) notFound();

  const tabs = TABS.filter(({ view }) => policy || view !== "history");
  const view = tabs.find((tab) => tab.view === query.view)?.view;
  return (
    <>
      <PageHeader title={<Code>{name}</Code>}>
        {policy ? versionLabel(policy.version) : "A new policy, not saved yet"}
        {policy?.author && (
          <>
            , saved <SavedBy version={policy} />
          </>
        )}
        . Jobs ask for it with <Code>{`--policy ${name}`}</Code>.
      </PageHeader>
      <nav
        aria-label="Views of the policy"
        className="-mt-2 flex gap-x-4 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]"
      >
        {tabs.map((tab) => (
          <TabLink
            key={tab.label}
            href={withQuery(policyPath(name), { view: tab.view, new: policy ? undefined : "1" })}
            current={tab.view === view}
            scroll={false}
          >
            {tab.label}
          </TabLink>
        ))}
      </nav>
      {policy && <TrialNotice policy={policy} canSave={hasRole(ctx.actor, "admin")} />}
      {view === undefined && <EditView ctx={ctx} name={name} policy={policy} isNew={isNew} />}
      {view === "history" && policy && <HistoryView ctx={ctx} policy={policy} query={query} />}
      {view === "presets" && <PresetView name={name} query={query} />}
    </>
  );
}
