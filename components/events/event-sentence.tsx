import type { ReactNode } from "react";
import { type Describable, describeEventParts } from "@/lib/events/describe";
import { shortenMiddle } from "../format";
import { Code } from "../ui/code";

const CODE_LIMIT = 72;
const TEXT_LIMIT = 400;

export function EventSentence({ event, home }: { event: Describable; home?: string | null }): ReactNode {
  return (
    <span className="wrap-anywhere [&_code]:rounded-sm [&_code]:bg-ink/6 [&_code]:box-decoration-clone [&_code]:px-1 [&_code]:py-px">
      {describeEventParts(event, home).map(({ type, value }, index) =>
        type === "code" ? (
          <Code key={index} limit={CODE_LIMIT}>
            {value}
          </Code>
        ) : (
          shortenMiddle(value, TEXT_LIMIT)
        ),
      )}
    </span>
  );
}
