import type { ReactNode } from "react";
import { visible } from "@/lib/text/visible";
import { ButtonLink } from "./button";
import { Notice } from "./notice";
import { inPlainWords } from "./plain-words";

export function BadFilter({ message, resetPath }: { message: string; resetPath: string }): ReactNode {
  return (
    <Notice
      role="alert"
      tone="critical"
      title="A filter in this address is not valid"
      action={<ButtonLink href={resetPath}>Reset</ButtonLink>}
    >
      {visible(inPlainWords(message))}
    </Notice>
  );
}
