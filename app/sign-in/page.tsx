import { cookies } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { currentContext, type QueryProps } from "@/app/page-support";
import { returnPath } from "@/components/paths";
import { OidcLink } from "@/components/shell/oidc-link";
import { SoloPage } from "@/components/shell/solo-page";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import { describeOidcFailure } from "@/lib/console/access/auth/oidc";
import { hasUsers } from "@/lib/console/access/auth/setup-link";
import { runtime } from "@/lib/console/base/runtime";
import { signInAction } from "./actions";

export default async function SignInPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = await searchParams;
  const next = returnPath(query.next);
  if (await currentContext()) redirect(next);
  if (!(await hasUsers())) {
    return (
      <SoloPage
        title="No admin yet"
        lead="Open the set-up link that the console printed when it started. If you have lost it, restart the console for a new one."
      />
    );
  }
  const hadSession = (await cookies())
    .getAll()
    .some(({ name, value }) => name.endsWith("session_token") && value);
  const provider = runtime().oidc?.name;
  return (
    <SoloPage title="Sign in" lead="See what your jobs tried, and decide what may run again.">
      {provider && typeof query.error === "string" && (
        <Notice role="alert" tone="critical" title={describeOidcFailure(query.error)} />
      )}
      {hadSession && (
        <Notice role="status" tone="low" title="Your session has ended">
          Sign in to go back to where you were. Notes and drafts that you had typed are kept.
        </Notice>
      )}
      {provider && <OidcLink provider={provider} next={next} />}
      <Form action={signInAction}>
        <input type="hidden" name="next" value={next} />
        <Field label="Email" name="email" type="email" autoComplete="username" required autoFocus />
        <Field label="Password" name="password" type="password" autoComplete="current-password" required />
        <Button type="submit" variant="primary">
          Sign in
        </Button>
      </Form>
      <p className="text-xs text-muted">
        Lost your password? Ask an admin for a link, or run{" "}
        <code className="whitespace-nowrap">sandbox-audit reset-password</code> on the console&apos;s machine.
      </p>
    </SoloPage>
  );
}
