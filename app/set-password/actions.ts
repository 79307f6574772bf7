"use server";

import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { attempt, formText } from "@/app/page-support";
import { EVENTS_PATH } from "@/components/paths";
import { setPassword } from "@/lib/console/access/auth/set-password";
import { AppError } from "@/lib/console/base/errors";

/** The link's token is the authority, and the verb checks it. */
export async function setPasswordAction(_lastError: unknown, form: FormData): Promise<string> {
  const input = { token: formText(form, "token"), password: formText(form, "password") };
  const result = await attempt(async () => setPassword(await headers(), input));
  if (result instanceof AppError) return result.message;
  redirect(EVENTS_PATH);
}
