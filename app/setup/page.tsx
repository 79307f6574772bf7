import type { ReactNode } from "react";
import type { QueryProps } from "@/app/page-support";
import { SIGN_IN_PATH } from "@/components/paths";
import { SoloPage } from "@/components/shell/solo-page";
import { Button, ButtonLink } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { MIN_PASSWORD_LENGTH } from "@/lib/console/access/auth/password";
import { isSetupTokenValid, needsSetup } from "@/lib/console/access/auth/setup-link";
import { setUpAction } from "./actions";

export default async function SetupPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const { token } = await searchParams;
  if (!(await needsSetup())) {
    return (
      <SoloPage title="Already set up" lead="This console has its admin, so set-up links no longer work.">
        <ButtonLink href={SIGN_IN_PATH} variant="primary">
          Sign in
        </ButtonLink>
      </SoloPage>
    );
  }
  if (typeof token !== "string" || !(await isSetupTokenValid(token))) {
    return (
      <SoloPage
        title="This link does not work"
        lead="It is incomplete or has expired. Restart the console, and open the link that it prints."
      />
    );
  }
  return (
    <SoloPage
      title="Create the admin"
      lead="This link works once. The account can see and decide everything."
    >
      <Form action={setUpAction}>
        <input type="hidden" name="token" value={token} />
        <Field
          label="Name"
          name="name"
          autoComplete="name"
          hint="Shown beside your verdicts."
          required
          autoFocus
        />
        <Field label="Email" name="email" type="email" autoComplete="username" required />
        <Field
          label="Password"
          name="password"
          type="password"
          autoComplete="new-password"
          minLength={MIN_PASSWORD_LENGTH}
          hint={`At least ${MIN_PASSWORD_LENGTH} characters.`}
          required
        />
        <Button type="submit" variant="primary">
          Create admin
        </Button>
      </Form>
    </SoloPage>
  );
}
