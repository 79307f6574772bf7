import { REVIEWS_PATH, reviewPath, withQuery } from "../paths";

/** Which part of the queue someone is working through. It follows them from task to task. */
export type Scope = { assignee?: "me" };

/** A task's page, or without an id the queue. `decided` is the task whose verdict led there. */
export function taskPath(id: string | undefined, scope: Scope, decided?: string): string {
  return withQuery(id ? reviewPath(id) : REVIEWS_PATH, { ...scope, decided });
}
