"use server";

import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { attempt, formText } from "@/app/page-support";
import { EVENTS_PATH } from "@/components/paths";
import { setUpFirstAdmin } from "@/lib/console/access/auth/set-up";
import { AppError } from "@/lib/console/base/errors";

/** Nobody has a role yet: the link's token is the authority, and the verb checks it. */
export async function setUpAction(_lastError: unknown, form: FormData): Promise<string> {
  const result = await attempt(async () =>
    setUpFirstAdmin(await headers(), {
      token: formText(form, "token"),
      name: formText(form, "name"),
      email: formText(form, "email"),
      password: formText(form, "password"),
    }),
  );
  if (result instanceof AppError) return result.message;
  redirect(EVENTS_PATH);
}
