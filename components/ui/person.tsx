import type { ReactNode } from "react";
import { visible } from "@/lib/text/visible";
import { visibleLines } from "./code";

export function Person({ name }: { name: string | null | undefined }): ReactNode {
  return <bdi className="font-medium wrap-anywhere text-ink">{visible(name ?? "")}</bdi>;
}

/** What a person wrote, with its line breaks. */
export function Note({ children }: { children: string }): ReactNode {
  return (
    <p className="border-l-2 border-edge pl-2.5 wrap-anywhere whitespace-pre-wrap text-ink">
      {visibleLines(children)}
    </p>
  );
}
