import type { ReactNode } from "react";
import { Code } from "../ui/code";

/** A description from the OpenAPI document, whose only Markdown is `code`. */
export function Prose({ children }: { children: string }): ReactNode {
  return children.split("`").map((part, index) => (index % 2 === 0 ? part : <Code key={index}>{part}</Code>));
}
