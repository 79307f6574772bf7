"use server";

import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { attempt, formText } from "@/app/page-support";
import { returnPath, SIGN_IN_PATH } from "@/components/paths";
import { signIn } from "@/lib/console/access/auth/sign-in";
import { signOut } from "@/lib/console/access/auth/sign-out";
import { AppError } from "@/lib/console/base/errors";

export async function signInAction(_lastError: unknown, form: FormData): Promise<string> {
  const credentials = { email: formText(form, "email"), password: formText(form, "password") };
  const result = await attempt(async () => signIn(await headers(), credentials));
  if (result instanceof AppError) return result.message;
  redirect(returnPath(form.get("next")));
}

export async function signOutAction(): Promise<void> {
  await signOut(await headers());
  redirect(SIGN_IN_PATH);
}
