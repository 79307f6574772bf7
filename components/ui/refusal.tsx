import type { ReactNode } from "react";
import { visible } from "@/lib/text/visible";
import { SIGN_IN_PATH, withQuery } from "../paths";
import { Button } from "./button";
import { Notice } from "./notice";
import { SESSION_ENDED } from "./plain-words";

const signInAndReturn = (): void =>
  location.assign(withQuery(SIGN_IN_PATH, { next: location.pathname + location.search }));

/** Why a request was refused, if it was. */
export function Refusal({ children }: { children: string | undefined }): ReactNode {
  const action = children === SESSION_ENDED && <Button onClick={signInAndReturn}>Sign in again</Button>;
  return children && <Notice role="alert" tone="critical" title={visible(children)} action={action} />;
}
