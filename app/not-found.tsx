import type { ReactNode } from "react";
import { EVENTS_PATH } from "@/components/paths";
import { SoloPage } from "@/components/shell/solo-page";
import { ButtonLink } from "@/components/ui/button";

export default function NotFound(): ReactNode {
  return (
    <SoloPage
      title="Page not found"
      lead="There is nothing at this address. Check that the whole link was copied."
    >
      <ButtonLink href={EVENTS_PATH}>Go to the events</ButtonLink>
    </SoloPage>
  );
}
