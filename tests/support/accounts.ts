import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { TestConsole } from "./console";

export const USERS = "/api/senate/users";
export const PASSWORD = "a long test password";

export const cookieOf = ({ headers }: { headers: Headers }) =>
  headers
    .getSetCookie()
    .map((line) => line.split(";")[0])
    .join("; ");

export async function invite(app: TestConsole, role: string) {
  const email = `${role}-${randomUUID()}@console.test`;
  const { status, body } = await app.api(USERS, { body: { name: `Test ${role}`, email, role } });
  expect(status).toBe(200);
  return { id: body.user.id as string, email, link: body.link as string };
}

export function useLink(app: TestConsole, link: string, password = PASSWORD) {
  const token = new URL(link).searchParams.get("token");
  return app.api("/api/auth/set-password", { token: null, body: { token, password } });
}

export function signIn(app: TestConsole, email: string, password = PASSWORD, headers = {}) {
  return app.api("/api/auth/sign-in", { token: null, body: { email, password }, headers });
}

/** `session` is the `api` options that act as this user. */
export async function newUser(app: TestConsole, role: string) {
  const user = await invite(app, role);
  const reply = await useLink(app, user.link);
  expect(reply.status).toBe(204);
  return { ...user, session: { token: null, headers: { cookie: cookieOf(reply) } } };
}

export const changeUser = (app: TestConsole, id: string, body: unknown, session = {}) =>
  app.api(`${USERS}/${id}`, { method: "PATCH", body, ...session });
