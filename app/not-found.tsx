import type { ReactNode } from "react";
import { EVENTS_PATH } from "@/components/paths";
import { NOT_FOUND } from "@/components/shell/dead-ends";
import { SoloPage } from "@/components/shell/solo-page";
import { ButtonLink } from "@/components/ui/button";

export default function NotFound(): ReactNode {
  return (
    <SoloPage {...NOT_FOUND}>
      <ButtonLink href={EVENTS_PATH}>Go to the events</ButtonLink>
    </SoloPage>
  );
}
