import type { ReactNode } from "react";
import type { SignInSettings } from "@/lib/console/access/auth/describe-sign-in";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { Panel } from "../ui/panel";

function Method({ name, on, children }: { name: string; on: boolean; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-1 p-3">
      <h3 className="flex items-center gap-2 font-medium">
        {name} {on ? <Badge tone="good">On</Badge> : <Badge>Off</Badge>}
      </h3>
      <p className="text-muted [&_code]:text-ink">{children}</p>
    </div>
  );
}

export function SignInFacts({ oidc, redirectUri, limits }: SignInSettings): ReactNode {
  return (
    <Panel className="divide-y">
      <Method name="Passwords" on>
        In {limits.minutes} minutes, one address may fail {limits.perAccountAndAddress} times for an account
        and {limits.perAddress} times in all.
      </Method>
      <Method name="Single sign-on (OIDC)" on={oidc !== undefined}>
        {oidc ? (
          <>
            Invited users can sign in through <Code>{oidc.issuer}</Code>, which knows this console as the
            client <Code>{oidc.clientId}</Code> with the redirect URI <Code>{redirectUri}</Code>.
          </>
        ) : (
          <>
            Register the redirect URI <Code>{redirectUri}</Code> with your provider. Then restart the console
            with <Code>SANDBOX_AUDIT_OIDC_ISSUER</Code>, <Code>SANDBOX_AUDIT_OIDC_CLIENT_ID</Code> and{" "}
            <Code>SANDBOX_AUDIT_OIDC_CLIENT_SECRET</Code> set.
          </>
        )}
      </Method>
    </Panel>
  );
}
