import { ChevronLeft } from "lucide-react";
import Link from "next/link";
import { notFound } from "next/navigation";
import { type ReactNode, Suspense } from "react";
import { attempt, pageContext } from "@/app/page-support";
import { ExceptionActions } from "@/components/exceptions/exception-actions";
import { ExceptionFacts } from "@/components/exceptions/exception-facts";
import { CautionNotices } from "@/components/exceptions/exception-marks";
import { ExceptionSentence } from "@/components/exceptions/exception-sentence";
import { exceptionPath, EXCEPTIONS_PATH } from "@/components/paths";
import { ReplayReportView } from "@/components/replay/report-view";
import { Loading } from "@/components/reviews/loading";
import { Notice } from "@/components/ui/notice";
import { Panel, Section } from "@/components/ui/panel";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";
import { getException } from "@/lib/console/reviews/exceptions/get";
import { getExceptionReplay } from "@/lib/console/reviews/exceptions/replay";
import { visible } from "@/lib/text/visible";

async function Replay({ ctx, id }: { ctx: Context; id: string }): Promise<ReactNode> {
  const report = await attempt(() => getExceptionReplay(ctx, id));
  if (report instanceof AppError) return <Notice tone="medium" title={visible(report.message)} />;
  return <ReplayReportView report={report} />;
}

export default async function ExceptionPage({
  params,
}: {
  params: Promise<{ id: string }>;
}): Promise<ReactNode> {
  const { id } = await params;
  const ctx = await pageContext("reader", exceptionPath(id));
  const exception = await attempt(() => getException(ctx, id));
  if (exception instanceof AppError) notFound();
  return (
    <>
      <div className="flex flex-col items-start gap-2">
        <Link
          href={EXCEPTIONS_PATH}
          prefetch={false}
          className="flex items-center gap-1 text-muted hover:text-ink"
        >
          <ChevronLeft aria-hidden className="size-4" /> All exceptions
        </Link>
        <h1 className="text-xl font-semibold tracking-tight">
          <ExceptionSentence exception={exception} />
        </h1>
      </div>
      <CautionNotices exception={exception} />
      <div className="grid grid-cols-1 items-start gap-x-4 gap-y-5 lg:grid-cols-[minmax(0,1fr)_23rem]">
        <Section title="Replay">
          <Suspense fallback={<Loading what="the replay" />}>
            <Replay ctx={ctx} id={exception.id} />
          </Suspense>
        </Section>
        <Section title="Decision">
          <Panel className="flex flex-col gap-4 p-4">
            <ExceptionFacts exception={exception} />
            {hasRole(ctx.actor, "admin") ? (
              <ExceptionActions id={exception.id} status={exception.status} />
            ) : (
              exception.status === "proposed" && (
                <p className="text-muted">Answering it needs the admin role.</p>
              )
            )}
          </Panel>
        </Section>
      </div>
    </>
  );
}
