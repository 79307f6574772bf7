import type { ReactNode } from "react";
import { Panel } from "../ui/panel";

const WIDTHS = ["w-2/5", "w-3/5", "w-1/2", "w-2/3", "w-1/3"];

export function LoadingRows(): ReactNode {
  return (
    <Panel role="status" className="flex flex-col gap-4 p-4">
      <span className="sr-only">Loading…</span>
      {WIDTHS.map((width) => (
        <div key={width} className={`h-4 rounded bg-sunken motion-safe:animate-pulse ${width}`} />
      ))}
    </Panel>
  );
}
