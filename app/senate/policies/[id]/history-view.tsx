import Form from "next/form";
import type { ReactNode } from "react";
import { attempt } from "@/app/page-support";
import { policyPath, type Query, withQuery } from "@/components/paths";
import { SideBySide } from "@/components/policies/editor/side-by-side";
import { versionLabel } from "@/components/policies/version-label";
import { VersionTable } from "@/components/policies/version-table";
import { BadFilter } from "@/components/ui/bad-filter";
import { Button } from "@/components/ui/button";
import { Select } from "@/components/ui/field";
import { Pager } from "@/components/ui/pager";
import { Section } from "@/components/ui/panel";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";
import { getVersion } from "@/lib/console/policies/get-version";
import { listVersions } from "@/lib/console/policies/list-versions";
import type { PolicyVersion } from "@/lib/console/policies/policy";
import { isPresetName } from "@/lib/policy/names";

const PAGE_SIZE = 25;

interface Props {
  ctx: Context;
  policy: PolicyVersion;
  query: Query;
}

export async function HistoryView({ ctx, policy, query }: Props): Promise<ReactNode> {
  const { name } = policy;
  const path = policyPath(name);
  const oldest = isPresetName(name) ? 0 : 1;
  const found = await attempt(async () => {
    const to = await getVersion(ctx, name, String(query.to ?? policy.version));
    const isFirst = query.from === undefined && to.version === oldest;
    const from = isFirst ? undefined : await getVersion(ctx, name, String(query.from ?? to.version - 1));
    return {
      from,
      to,
      ...(await listVersions(ctx, name, { limit: PAGE_SIZE, cursor: query.cursor?.toString() })),
    };
  });
  if (found instanceof AppError)
    return <BadFilter message={found.message} resetPath={withQuery(path, { view: "history" })} />;

  const { from, to, versions, next_cursor } = found;
  const options = Array.from({ length: policy.version - oldest + 1 }, (_, age) => (
    <option key={age} value={policy.version - age}>
      {versionLabel(policy.version - age)}
    </option>
  ));
  return (
    <>
      <Section title="Changes">
        {options.length > 1 && (
          <Form
            key={`${from?.version} ${to.version}`}
            action={path}
            scroll={false}
            className="flex flex-wrap items-center gap-2"
          >
            <input type="hidden" name="view" value="history" />
            <Select name="from" aria-label="From" defaultValue={from?.version ?? oldest}>
              {options}
            </Select>
            <span className="text-muted">to</span>
            <Select name="to" aria-label="To" defaultValue={to.version}>
              {options}
            </Select>
            <Button type="submit">Compare</Button>
          </Form>
        )}
        <SideBySide
          before={from?.yaml ?? ""}
          beforeLabel={from ? versionLabel(from.version) : "Nothing yet"}
          after={to.yaml}
          afterLabel={versionLabel(to.version)}
        />
      </Section>
      <Section title="Versions">
        <VersionTable versions={versions} current={policy} canSave={hasRole(ctx.actor, "admin")} />
        <Pager path={path} query={query} nextCursor={next_cursor} />
      </Section>
    </>
  );
}
