import { Document, isMap, isScalar, isSeq, Scalar, visit } from "yaml";
import type { PolicyDocument } from "../document";

/** A comment above a key, or above one entry of its list. */
export interface Remark {
  key: string;
  entry?: string;
  text: string;
}

/** A job's text gets in only as a scalar, or within one line of a comment. */
export function writePolicy(policy: PolicyDocument, heading: string[], remarks: Remark[]): string {
  const document = new Document(withoutEmptyParts(policy), { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === "string" && !/^[\w/~.][\w./~+-]*$/.test(node.value))
        node.type = Scalar.QUOTE_DOUBLE;
    },
    Pair(_key, { key, value }, path) {
      if (isScalar(key) && path.length === 2 && (isMap(value) || key.value === "quarantine_at"))
        key.spaceBefore = true;
    },
  });
  for (const { key, entry, text } of remarks) {
    const node = nodeAt(document, key.split("."), entry);
    if (isScalar(node)) node.commentBefore = ` ${text}`;
  }
  document.commentBefore = heading.map((line) => ` ${line}`).join("\n");
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

function nodeAt(document: Document, path: string[], entry: string | undefined): unknown {
  const holder = document.getIn(entry === undefined ? path.slice(0, -1) : path, true);
  const nodes = isMap(holder) ? holder.items.map(({ key }) => key) : isSeq(holder) ? holder.items : [];
  return nodes.find((node) => isScalar(node) && node.value === (entry ?? path.at(-1)));
}

function withoutEmptyParts(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.length > 0 ? value : undefined;
  const parts = Object.entries(value)
    .map(([key, part]) => [key, withoutEmptyParts(part)])
    .filter(([, part]) => part !== undefined);
  return parts.length > 0 ? Object.fromEntries(parts) : undefined;
}
