import { notFound } from "next/navigation";
import { type ReactNode, Suspense } from "react";
import { attempt, pageContext, type QueryProps } from "@/app/page-support";
import { Loading } from "@/components/reviews/loading";
import { type Scope, taskPath } from "@/components/reviews/task-path";
import { AppError } from "@/lib/console/base/errors";
import { getReview } from "@/lib/console/reviews/get";
import { DecidedNotice } from "../decided-notice";
import { TaskView } from "./task-view";

type Props = QueryProps & { params: Promise<{ id: string }> };

export default async function TaskPage({ params, searchParams }: Props): Promise<ReactNode> {
  const [{ id }, { assignee, decided }] = await Promise.all([params, searchParams]);
  const scope: Scope = assignee === "me" ? { assignee } : {};
  const ctx = await pageContext("reader", taskPath(id, scope));
  const task = await attempt(() => getReview(ctx, id));
  if (task instanceof AppError) notFound();
  return (
    <Suspense key={task.id} fallback={<Loading what="the task" />}>
      {typeof decided === "string" && <DecidedNotice ctx={ctx} id={decided} scope={scope} />}
      <TaskView ctx={ctx} task={task} scope={scope} />
    </Suspense>
  );
}
