import { BEARER, JSON_WEB_TOKEN, namedValues, TOKEN, WEBHOOK } from "@/lib/text/redact";
import type { Hit, Span } from "./finding";
import { runSecretlint } from "./secretlint";
import { spanOf } from "./spans";

/** Needs no last line, unlike secretlint's rule: output is often cut short. */
const KEY_START =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?:\s|\\[nr]|[\w-]{1,20}: [^\n\\]{1,80}[\n\\]n?){0,12}[A-Za-z0-9+/]{40}[A-Za-z0-9+/=\s\\]*/g;
const BASIC = /\b(authorization["']?: ?["']?basic )[A-Za-z0-9+/]{12,}=*/gi;

/** What manuals put in the place of a key, or of a URL's password. */
const BLANKED = /x{8}|EXAMPLE(?:KEY)?$|^\w+:\/\/[^:@]*:(?:<\w+>|(?:some|my|your|the)?_?pass(?:word)?)@/i;
const MADE_UP = /example|your|xxx|\*\*\*|\.\.\.|1234|abc|secret|passw|token|change_?me|dummy|redacted/i;
const CODE = /[\s(){}<>[\]$\\]|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+[,;]?$|:\/\//;
/** A number, a name in snake case, a mechanism such as `CRAM-MD5`, or a cookie that holds a setting. */
const ORDINARY =
  /^0x[\da-f]{1,16},?$|^[a-z]+\d*(?:_[a-z]+\d*){2,},?$|^[A-Z]+-[A-Z]+\d+$|^[\w-]+=(?!=*$)(?!.*\w{16})/;
/** A status badge's token is meant to be published. */
const BADGE = /\.svg\?token=$/;
const LONGEST_NAME = 40;
const SHORTEST_VALUE = 8;

/** A name such as `token` is as often followed by a type, a variable or a placeholder. */
function looksReal(value: string): boolean {
  const isMixed = /\d/.test(value) && /[A-Za-z]/.test(value);
  return (
    value.length >= SHORTEST_VALUE && isMixed && ![CODE, ORDINARY, MADE_UP].some((kind) => kind.test(value))
  );
}

const SHAPES: [rule: string, pattern: RegExp, isReal?: (value: string) => boolean][] = [
  ["privatekey", KEY_START],
  ["token", TOKEN],
  ["json_web_token", JSON_WEB_TOKEN],
  ["webhook", WEBHOOK, looksReal],
  ["authorization", BEARER, looksReal],
  ["authorization", BASIC],
];

const NAMES: Record<string, string> = {
  privatekey: "A private key",
  token: "An access token or key",
  json_web_token: "A JSON Web Token",
  webhook: "A webhook's secret address",
  authorization: "The credentials of an HTTP request",
  named_value: "A value that is named as a secret",
  basicauth: "A password in a URL",
  database_connection_string: "A database's password in a URL",
};

function* candidates(text: string): Generator<Span & { rule: string }> {
  yield* runSecretlint(text);
  for (const [rule, pattern, isReal] of SHAPES) {
    for (const match of text.matchAll(pattern)) {
      const lead = match[1]?.length ?? 0;
      if (isReal?.(match[0].slice(lead)) !== false)
        yield { ...spanOf(match), rule, start: match.index + lead };
    }
  }
  for (const value of namedValues(text)) {
    const before = text.slice(Math.max(0, value.start - LONGEST_NAME), value.start);
    const written = text.slice(value.start, value.end);
    // As in `self.token2 = token2`.
    if (BADGE.test(before) || before.replace(/ ?= ?$/, "").endsWith(written)) continue;
    if (looksReal(written)) yield { ...value, rule: "named_value" };
  }
}

/** In order and apart: what several rules see is one secret, under the rule that saw it begin first. */
export function findSecrets(text: string): Hit[] {
  const hits: Hit[] = [];
  const real = [...candidates(text)].filter(({ start, end }) => !BLANKED.test(text.slice(start, end)));
  for (const { rule, start, end } of real.sort((a, b) => a.start - b.start)) {
    const last = hits.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else hits.push({ type: "secret", rule, start, end, message: NAMES[rule] ?? `A credential for ${rule}` });
  }
  return hits;
}
