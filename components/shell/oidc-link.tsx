import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { withQuery } from "../paths";
import { ButtonAnchor } from "../ui/button";

/** A link and not a form, since the content security policy lets no form lead to another site. */
export function OidcLink({ provider, next }: { provider: string; next?: string }): ReactNode {
  return (
    <>
      <ButtonAnchor href={withQuery("/api/auth/oidc", { next })}>
        <KeyRound aria-hidden className="shrink-0" />
        <span className="truncate">Continue with {provider}</span>
      </ButtonAnchor>
      <p className="flex items-center gap-3 text-xs text-muted before:grow before:border-t before:border-line after:grow after:border-t after:border-line">
        or
      </p>
    </>
  );
}
