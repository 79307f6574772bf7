import { REVIEWS_PATH, reviewPath, withQuery } from "../paths";

/** Which part of the queue someone is working through. It follows them from task to task. */
export type Scope = { assignee?: "me" };

/** A task's page, or without an id the queue. `decided` is the task whose verdict led there. */
export function taskPath(id: string | undefined, scope: Scope, decided?: string): string {
  return withQuery(id ? reviewPath(id) : REVIEWS_PATH, { ...scope, decided });
}

/** The route of an action on a task, which is refused if the task has changed since this page showed it. */
export function actionPath({ id, updated_at }: { id: string; updated_at: string }, action: string): string {
  return withQuery(`reviews/${id}/${action}`, { seen: updated_at });
}

export const noteDraftOf = (id: string): string => `note ${id}`;
