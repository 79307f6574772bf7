import Link from "next/link";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { attempt, pageContext, type QueryProps } from "@/app/page-support";
import { DeniedForm } from "@/components/learning/denied-form";
import { LeftOutTable } from "@/components/learning/left-out-table";
import { SuggestionActions } from "@/components/learning/suggestion-actions";
import { analysisIdIn, analysisPath, suggestionPath, withQuery } from "@/components/paths";
import { Code, CodeBlock } from "@/components/ui/code";
import { Notice } from "@/components/ui/notice";
import { PageHeader } from "@/components/ui/page-header";
import { Panel, Section } from "@/components/ui/panel";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";
import { suggestPolicy } from "@/lib/console/policies/suggest";

export default async function SuggestionPage({
  params,
  searchParams,
}: QueryProps & { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const id = analysisIdIn((await params).id);
  const { grant } = await searchParams;
  const ctx = await pageContext("reader", withQuery(suggestionPath(id), { grant }));
  const suggestion = await attempt(() => suggestPolicy(ctx, { analysisId: id }, { grant }));
  if (suggestion instanceof AppError) notFound();
  const { yaml, runs, events, left_out, left_out_unlisted, denied, notes } = suggestion;

  return (
    <>
      <PageHeader
        title="Suggested policy"
        actions={events > 0 && <SuggestionActions yaml={yaml} mayCreate={hasRole(ctx.actor, "admin")} />}
      >
        From {runs === 1 ? "one run" : `${runs} runs`} of{" "}
        <Link href={analysisPath(id)} prefetch={false} className="link">
          <Code limit={60}>{id}</Code>
        </Link>
        . It allows what the job did, so read it before you trust it.
      </PageHeader>
      {events === 0 ? (
        <Notice tone="info" title="There are no events to learn from.">
          Run the job with <Code>--dry-run</Code> under this analysis, and come back.
        </Notice>
      ) : (
        <>
          {notes.map((note) => (
            <Notice key={note} tone="info" title={note} />
          ))}
          {denied.length > 0 && (
            <Section title="Denied when it ran">
              <DeniedForm denied={denied} mayChoose={hasRole(ctx.actor, "admin")} />
            </Section>
          )}
          <Section
            title="Left out"
            aside={
              left_out_unlisted > 0 && (
                <span className="text-muted">and {left_out_unlisted} more attempts</span>
              )
            }
          >
            {left_out.length > 0 ? (
              <LeftOutTable omissions={left_out} />
            ) : (
              <Panel className="px-3 py-2.5 text-muted">
                Nothing{denied.length > 0 && " else"}. The policy allows all that these runs did, apart from
                routine probes.
              </Panel>
            )}
          </Section>
          <Section title="Policy">
            <CodeBlock>{yaml}</CodeBlock>
          </Section>
        </>
      )}
    </>
  );
}
