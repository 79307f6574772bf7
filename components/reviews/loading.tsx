import type { ReactNode } from "react";
import { Panel } from "../ui/panel";

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <Panel aria-busy className="flex flex-col gap-4 p-4">
      <p className="text-muted">Loading {what}…</p>
      {["w-2/3", "w-1/2", "w-3/5"].map((width) => (
        <div key={width} className={`h-4 rounded bg-sunken motion-safe:animate-pulse ${width}`} />
      ))}
    </Panel>
  );
}
