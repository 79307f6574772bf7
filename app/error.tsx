"use client";

import type { ReactNode } from "react";
import { describePageError, type PageError } from "@/components/shell/dead-ends";
import { SoloPage } from "@/components/shell/solo-page";
import { Button } from "@/components/ui/button";

export default function ErrorPage({ error }: { error: PageError }): ReactNode {
  return (
    <SoloPage {...describePageError(error)}>
      <Button onClick={() => location.reload()}>Try again</Button>
    </SoloPage>
  );
}
