import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Span } from "./finding";

/** `gcp` opens files, and `filter-comments` would let the text switch the other rules off. */
const LEFT_OUT = ["gcp", "filter-comments"];

interface Report {
  /** What the rule gave its translator: first the secret, then any words about it. */
  message: Record<string, string>;
  range: [number, number];
}

/** As much of secretlint's interface as its rules use. Its own runner is asynchronous, and keeps timings for ever. */
interface Rule {
  meta: { id: string };
  create(
    context: { createTranslator(): (id: string, data: object) => object; report(report: Report): void },
    options: object,
  ): { file(source: { content: string }): void };
}

const RULES = (rules as unknown as Rule[])
  .map((creator) => ({
    creator,
    rule: creator.meta.id.replace(/.*secretlint-rule-/, "").replaceAll("-", "_"),
  }))
  .filter(({ creator }) => !LEFT_OUT.some((name) => creator.meta.id.endsWith(name)));

/** The rules are given text alone, with no file's name. */
export function runSecretlint(content: string): (Span & { rule: string })[] {
  const found: (Span & { rule: string })[] = [];
  for (const { creator, rule } of RULES) {
    const report = ({ message, range: [from, to] }: Report): void => {
      // Some rules give a range of the secret's length that starts at its name.
      const [secret = ""] = Object.values(message);
      const start = secret.length === to - from ? Math.max(from, content.indexOf(secret, from)) : from;
      found.push({ rule, start, end: start + to - from });
    };
    creator.create({ createTranslator: () => (_, data) => data, report }, {}).file({ content });
  }
  return found;
}
