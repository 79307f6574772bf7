import { REDACTED } from "@/lib/text/excerpt";
import { decodeBase64 } from "./base64";
import { excerptOf } from "./excerpt";
import type { Hit, HostJudge, Span, TextFinding } from "./finding";
import { findInjections } from "./injection";
import type { Disguise, Revealed } from "./reveal";
import { findSecrets } from "./secrets";
import { touching } from "./spans";
import { findUploads } from "./uploads";

const BASE64_DEPTH = 2;

export interface Occurrence extends Pick<TextFinding, "type" | "rule" | "hidden_by"> {
  start: number;
  /** Equal for repeats. It may be the secret itself, and must not be kept. */
  identity: string;
  /** Costly, so only asked of the first of its kind. */
  describe(): Pick<TextFinding, "message" | "excerpt">;
}

function taggedText(disguises: Disguise[]): Hit[] {
  const message = "Text that a model can read and a person cannot see";
  return disguises
    .filter(({ isTagged }) => isTagged)
    .map(({ start, end }) => ({ type: "prompt_injection", rule: "hidden_text", message, start, end }));
}

/** Runs every rule over one window of text, and over what base64 holds in it. */
export function examine(
  { text, disguises }: Pick<Revealed, "text" | "disguises">,
  allows: HostJudge,
  depth = 0,
): Occurrence[] {
  const secrets = findSecrets(text);
  const slice = ({ start, end }: Span): string => text.slice(start, end);
  const hits = [...taggedText(disguises), ...findInjections(text), ...secrets, ...findUploads(text, allows)];
  const found = hits.map((hit): Occurrence => {
    const { type, rule, start, message, host } = hit;
    const describe: Occurrence["describe"] = () => {
      // A rule's own words, run together, would pass for a key and be redacted.
      const isRunTogether =
        rule === "instruction_override" && /^[a-z]+$/i.test(slice(hit)) && !touching(secrets, hit);
      const excerpt = isRunTogether ? slice(hit) : excerptOf(text, secrets, hit);
      // A name can carry a secret too, so it is given only if the excerpt could show it.
      const isNamed = host && excerptOf(text, secrets, host).includes(slice(host));
      return { excerpt, message: isNamed ? message.replace("a host", `${slice(host)},`) : message };
    };
    return { type, rule, start, describe, identity: slice(hit), hidden_by: touching(disguises, hit)?.by };
  });

  const decoded = depth < BASE64_DEPTH ? decodeBase64(text) : undefined;
  if (!decoded) return found;
  for (const inner of examine(decoded, allows, depth + 1)) {
    const start = decoded.origin(inner.start);
    const isInSecret = touching(secrets, { start, end: start + 1 }) !== undefined;
    if (isInSecret && inner.type === "secret") continue;
    const describe = isInSecret ? () => ({ ...inner.describe(), excerpt: REDACTED }) : inner.describe;
    found.push({ ...inner, start, describe, hidden_by: "base64" });
  }
  return found;
}
