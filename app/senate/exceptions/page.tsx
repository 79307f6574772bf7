import { ShieldCheck } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { ExceptionList } from "@/components/exceptions/exception-list";
import { EXCEPTIONS_PATH, type Query, REVIEWS_PATH, withQuery } from "@/components/paths";
import { PolicySectionTabs } from "@/components/policies/section-tabs";
import { AutoRefresh } from "@/components/ui/auto-refresh";
import { BadFilter } from "@/components/ui/bad-filter";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { FilterChip } from "@/components/ui/filter-chip";
import { PageHeader } from "@/components/ui/page-header";
import { Pager } from "@/components/ui/pager";
import { Panel, Section } from "@/components/ui/panel";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { exceptionQuerySchema, listExceptions } from "@/lib/console/reviews/exceptions/list";

const pageQuerySchema = exceptionQuerySchema.strict();

const GROUPS = [
  { title: "Waiting for an admin", status: "proposed", limit: 50 },
  { title: "Active", status: "approved", limit: 20 },
  { title: "Ended", status: "declined,revoked,expired", limit: 10 },
];

const pathOf = (query: Query): string => withQuery(EXCEPTIONS_PATH, query);

async function renderGroups(ctx: Context): Promise<ReactNode> {
  const groups = await Promise.all(
    GROUPS.map(async ({ title, ...filter }) => ({
      title,
      ...filter,
      ...(await listExceptions(ctx, filter)),
    })),
  );
  if (groups.every(({ exceptions }) => exceptions.length === 0)) {
    return (
      <EmptyState icon={ShieldCheck} title="No exceptions">
        <p>When a released job would be stopped again, its reviewer can propose one from the task.</p>
        <ButtonLink href={REVIEWS_PATH}>Go to the reviews</ButtonLink>
      </EmptyState>
    );
  }
  return groups.map(({ title, status, exceptions, next_cursor }) => (
    <Section
      key={title}
      title={title}
      aside={
        next_cursor && (
          <Link href={pathOf({ status })} prefetch={false} className="link">
            See all
          </Link>
        )
      }
    >
      {exceptions.length > 0 ? (
        <ExceptionList exceptions={exceptions} />
      ) : (
        <Panel className="px-4 py-3 text-muted">None.</Panel>
      )}
    </Section>
  ));
}

async function renderPage(ctx: Context, query: Query): Promise<ReactNode> {
  const { exceptions, next_cursor } = await listExceptions(ctx, query);
  return (
    <>
      {exceptions.length > 0 ? (
        <ExceptionList exceptions={exceptions} />
      ) : (
        <EmptyState icon={ShieldCheck} title="No exception matches">
          <ButtonLink href={EXCEPTIONS_PATH}>See all exceptions</ButtonLink>
        </EmptyState>
      )}
      <Pager path={EXCEPTIONS_PATH} query={query} nextCursor={next_cursor} />
    </>
  );
}

async function renderExceptions(ctx: Context, query: Query): Promise<ReactNode> {
  const { status, policy, analysis_id, review_id, approval_id } = parse(
    pageQuerySchema,
    query,
    "bad_request",
  );
  const chips = Object.entries({ status: status?.join(", "), policy, analysis_id, review_id, approval_id });
  return (
    <>
      <div className="flex flex-wrap gap-2 empty:hidden">
        {chips.map(
          ([name, value]) =>
            value && (
              <FilterChip
                key={name}
                name={name.replace("_id", "")}
                value={value}
                without={pathOf({ ...query, [name]: undefined, cursor: undefined })}
              />
            ),
        )}
      </div>
      {await (Object.keys(query).length > 0 ? renderPage(ctx, query) : renderGroups(ctx))}
    </>
  );
}

export default async function ExceptionsPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", pathOf(query));
  const content = await attempt(() => renderExceptions(ctx, query));
  return (
    <>
      <PageHeader title="Exceptions">
        An exception lets runs do one thing that their policy denies. Open one to see its replay.
      </PageHeader>
      <PolicySectionTabs current={EXCEPTIONS_PATH} />
      {content instanceof AppError ? (
        <BadFilter message={content.message} resetPath={EXCEPTIONS_PATH} />
      ) : (
        content
      )}
      <AutoRefresh />
    </>
  );
}
