"use client";

import type { ReactNode } from "react";
import { SoloPage } from "@/components/shell/solo-page";
import { Button } from "@/components/ui/button";

export default function ErrorPage({ error }: { error: Error & { digest?: string } }): ReactNode {
  const lead = error.digest
    ? `The console could not reach its database, or met a fault. Its log has the cause, under ${error.digest}.`
    : "The console did not answer. Check that it is still running.";
  return (
    <SoloPage title="This page could not be shown" lead={lead}>
      <Button onClick={() => location.reload()}>Try again</Button>
    </SoloPage>
  );
}
