import type { ReactNode } from "react";
import type { QueryProps } from "@/app/page-support";
import { SIGN_IN_PATH } from "@/components/paths";
import { OidcLink } from "@/components/shell/oidc-link";
import { SoloPage } from "@/components/shell/solo-page";
import { Button, ButtonLink } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { MIN_PASSWORD_LENGTH } from "@/lib/console/access/auth/password";
import { findLinkOwner } from "@/lib/console/access/users/password-link";
import { runtime } from "@/lib/console/base/runtime";
import { setPasswordAction } from "./actions";

export default async function SetPasswordPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const { token } = await searchParams;
  const user = typeof token === "string" ? await findLinkOwner(token) : undefined;
  if (!user) {
    return (
      <SoloPage
        title="This link does not work"
        lead="It is incomplete, has been used, or has expired. Ask an admin for a new one."
      >
        <ButtonLink href={SIGN_IN_PATH}>Go to sign-in</ButtonLink>
      </SoloPage>
    );
  }
  const invited = user.status === "invited";
  const provider = runtime().oidc?.name;
  return (
    <SoloPage
      title={invited ? "Accept your invitation" : "Choose a new password"}
      lead={invited ? `Your role will be ${user.role}.` : "This signs you out everywhere else."}
    >
      {invited && provider && <OidcLink provider={provider} />}
      <Form action={setPasswordAction}>
        <input type="hidden" name="token" value={token} />
        <Field label="Email" value={user.email} autoComplete="username" readOnly />
        <Field
          label="Password"
          name="password"
          type="password"
          autoComplete="new-password"
          minLength={MIN_PASSWORD_LENGTH}
          hint={`At least ${MIN_PASSWORD_LENGTH} characters.`}
          required
          autoFocus
        />
        <Button type="submit" variant="primary">
          Set password
        </Button>
      </Form>
    </SoloPage>
  );
}
