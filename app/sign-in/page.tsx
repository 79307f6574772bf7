import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { currentContext, type QueryProps } from "@/app/page-support";
import { returnPath } from "@/components/paths";
import { SoloPage } from "@/components/shell/solo-page";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { needsSetup } from "@/lib/auth/setup-link";
import { signInAction } from "./actions";

export const metadata: Metadata = { title: "Sign in" };

export default async function SignInPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const next = returnPath((await searchParams).next);
  if (await currentContext()) redirect(next);
  if (await needsSetup()) {
    return (
      <SoloPage
        title="No admin yet"
        lead="Open the set-up link that the console printed when it started. If you have lost it, restart the console for a new one."
      />
    );
  }
  return (
    <SoloPage title="Sign in" lead="See what your jobs tried, and decide what may run again.">
      <Form action={signInAction}>
        <input type="hidden" name="next" value={next} />
        <Field label="Email" name="email" type="email" autoComplete="username" required autoFocus />
        <Field label="Password" name="password" type="password" autoComplete="current-password" required />
        <Button type="submit" variant="primary">
          Sign in
        </Button>
      </Form>
    </SoloPage>
  );
}
