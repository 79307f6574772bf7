import type { ReactNode } from "react";
import type { PasswordLink } from "@/lib/console/access/users/password-link";
import { Secret } from "../ui/secret";
import { Time } from "../ui/time";

export function linkResult({ user, link, expires_at }: PasswordLink): ReactNode {
  return (
    <>
      <p className="wrap-anywhere">
        Send this link to <strong className="font-medium">{user.email}</strong>. Whoever opens it chooses the
        password. It works once, until <Time iso={expires_at} />.
      </p>
      <Secret label="One-time link" value={link} />
    </>
  );
}
