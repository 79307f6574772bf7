import type { Metadata } from "next";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import type { ReactNode } from "react";
import { PageTitle } from "@/components/shell/page-title";
import "./globals.css";

export const metadata: Metadata = { robots: { index: false } };

// Every page depends on who asks, and the build has no database to ask.
export const dynamic = "force-dynamic";

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en">
      <body>
        <PageTitle />
        <NuqsAdapter>{children}</NuqsAdapter>
      </body>
    </html>
  );
}
