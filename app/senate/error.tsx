"use client";

import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { DeadEnd } from "@/components/shell/dead-end";
import { describePageError, type PageError } from "@/components/shell/dead-ends";
import { Button } from "@/components/ui/button";

export default function ErrorPage({ error }: { error: PageError }): ReactNode {
  return (
    <DeadEnd icon={TriangleAlert} {...describePageError(error)}>
      <Button onClick={() => location.reload()}>Try again</Button>
    </DeadEnd>
  );
}
