import { isSecretName, SECRET_WORD_HINT } from "./secret-names";
import { secretOptionsOf, PROGRAM_HINT, type SecretOption } from "./secret-options";

export const REDACTED = "[redacted]";

// Every pattern here starts at a literal or at the start of a word, and never gives back what it has
// consumed more than a bounded number of times, so hostile text costs linear time.

const TOKEN_SHAPES = [
  /(?:gh[pousr]_|github_pat_)\w{20,}/,
  /gl(?:pat|ptt|rt|dt)-[\w-]{20,}/,
  /xox[abeprs]-[\w-]{10,}/,
  /(?:AKIA|ASIA)[0-9A-Z]{16}(?![0-9A-Za-z])/,
  /AIza[\w-]{35}/,
  /ya29\.[\w-]{20,}/,
  /sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})/,
  /[sr]k_(?:live|test)_[A-Za-z0-9]{16,}/,
  /(?:npm|hf)_[A-Za-z0-9]{34,}/,
  /pypi-AgE[\w-]{30,}/,
  /hv[sb]\.[\w-]{24,}/,
  /SG\.[\w-]{22}\.[\w-]{43}/,
  /AGE-SECRET-KEY-1[0-9A-Z]{50,}/,
].map(({ source }) => source);

export const TOKEN = new RegExp(`(?<![A-Za-z0-9])(?:${TOKEN_SHAPES.join("|")})`, "g");
export const JSON_WEB_TOKEN = /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*/g;
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----[^]*?(?:-----END [A-Z ]{0,40}-----|$)/g;
export const WEBHOOK = /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g;
/** One slash, too: a shell that tries a URL as a glob makes a path of it. */
const URL_AUTHORITY = /:\/\/?[^\s/?#"'`]+/g;
const CREDENTIAL_HEADER =
  /\b((?:authorization\\?["']?:[ \t]{0,8}\\?["']?(?:(?:basic|bearer|token|digest|negotiate) )?)|cookie: ?)[^\r\n"'\\]+/gi;
export const BEARER = /\b(Bearer )[\w.~+/=-]{16,}/g;

/** A name and what joins it to a value: `NAME=`, `"name": `, `Name: ` or `--name `. */
const NAME = /(?<![\w.-])([\w.-]+)(\\?["']?[ \t]{0,8}(?:=>|=(?!=)|:(?!\/\/))[ \t]{0,8}|[ \t]{1,8})/g;
const QUOTED_VALUE = /(\\")(?:[^\\]|\\[^"])*|(")(?:[^"\\]|\\[^])*|(')[^']*/y;
const BARE_VALUE = /[^\s"'`&;|]+/y;
const BARE_JSON_VALUE = /[^\s"'`,}\]{[]+/y;

const SHELL_WORD = /[;|&\n]|(?:[^\s;|&"']+|"[^"]*"|'[^']*')+/g;

/** Text without one of these holds nothing to redact, which is true of nearly every path. */
const HINT =
  /[=: \t]|gh[pousr]_|github_pat_|gl[a-z]{2,3}-|xox|A[KS]IA|AIza|ya29|k[-_][alopst]|sk-|npm_|hf_|pypi-|hv[sb]\.|SG\.|AGE-|eyJ|hooks[./]/;

/** Replaces the secrets in a URL, a script or any other text. The name of a secret's file is not one. */
export function redactText(text: string): string {
  if (!HINT.test(text)) return text;
  let result = text
    .replace(PRIVATE_KEY, REDACTED)
    .replace(URL_AUTHORITY, redactUserInfo)
    .replace(WEBHOOK, `$1${REDACTED}`)
    .replace(CREDENTIAL_HEADER, `$1${REDACTED}`)
    .replace(BEARER, `$1${REDACTED}`)
    .replace(JSON_WEB_TOKEN, REDACTED)
    .replace(TOKEN, REDACTED);
  if (SECRET_WORD_HINT.test(result)) result = redactNamedValues(result);
  return PROGRAM_HINT.test(result) ? redactScript(result) : result;
}

/** Also replaces the secrets that only their place in a command gives away, as in `--password X`. */
export function redactArguments(argv: string[]): string[] {
  const byPlace = redactProgramOptions(argv);
  return byPlace.map((argument, index) => {
    const previous = argv[index - 1] ?? "";
    if (isSecretFlag(previous) && !argument.startsWith("-") && !isReference(argument)) return REDACTED;

    // The shell has already split the words, so here a value runs to the end, spaces and all.
    const [, name, value] = /^([\w.-]+)=(.+)$/s.exec(argument) ?? [];
    const isScript = /^-[a-z]{0,4}c$/.test(previous);
    if (name && value && !isScript && isSecretName(name) && !isReference(value)) return `${name}=${REDACTED}`;
    return redactText(argument);
  });
}

function isSecretFlag(argument: string): boolean {
  return /^--?[\w-]+$/.test(argument) && isSecretName(argument);
}

/** A variable or a file that holds the secret, or a switch. */
function isReference(value: string): boolean {
  return /^(?:\$\{?[A-Z_][A-Z_0-9]*\}?$|\$\(|~\/|\.\.?\/|\/(?:run|etc|home|root|var|tmp|dev|mnt|opt)\/|(?:true|false|null|)$)/.test(
    value,
  );
}

function redactUserInfo(authority: string): string {
  const end = authority.lastIndexOf("@");
  if (end === -1 || authority.slice(0, end) === "://git") return authority;
  // A name with no password is often a token. With one, the name can be the token too.
  return `${authority.startsWith("://") ? "://" : ":/"}${REDACTED}${authority.slice(end)}`;
}

function redactNamedValues(text: string): string {
  let result = "";
  let copied = 0;
  for (const { start, end } of namedValues(text)) {
    result += text.slice(copied, start) + REDACTED;
    copied = end;
  }
  return result + text.slice(copied);
}

/** Where the values are whose names say that they are secret. */
export function namedValues(text: string): { start: number; end: number }[] {
  const values = [];
  NAME.lastIndex = 0;
  for (let match = NAME.exec(text); match; match = NAME.exec(text)) {
    const [, name = "", joint = ""] = match;
    const before = text.charAt(match.index - 1);
    if (!introducesSecret(before, name, joint)) continue;
    const value = valueAt(text, NAME.lastIndex, /["'].*:/.test(joint));
    if (!value) continue;

    const secret = text.slice(value.start, value.end);
    if (joint.trim() === "" && secret.startsWith("-")) continue;
    NAME.lastIndex = value.end;
    if (!isReference(secret)) values.push(value);
  }
  return values;
}

function introducesSecret(before: string, name: string, joint: string): boolean {
  if (joint.trim() === "") return isSecretFlag(name);
  // Part of a path, as in `/data/token=a/` or the mount `/run/secret:/secret`.
  if (before === "/") return false;
  // `auth:8080` is a host and a port.
  if (joint === ":") return /^x-/i.test(name) && isSecretName(name);
  if ((before === "?" || before === "&") && /^(?:key|sig|code|(?:x-\w+-)?signature)$/i.test(name))
    return true;
  return isSecretName(name);
}

function valueAt(text: string, at: number, inJson: boolean): { start: number; end: number } | undefined {
  QUOTED_VALUE.lastIndex = at;
  const quoted = QUOTED_VALUE.exec(text);
  if (quoted) return { start: at + (quoted[1] ? 2 : 1), end: QUOTED_VALUE.lastIndex };
  if (text.startsWith(REDACTED, at)) return undefined;
  const bare = inJson ? BARE_JSON_VALUE : BARE_VALUE;
  bare.lastIndex = at;
  return bare.test(text) ? { start: at, end: bare.lastIndex } : undefined;
}

function redactScript(script: string): string {
  const words = redactProgramOptions(script.match(SHELL_WORD) ?? []).values();
  return script.replace(SHELL_WORD, (word) => words.next().value ?? word);
}

/** The program need not come first, since `sudo`, `env` and `docker exec` run others. */
function redactProgramOptions(words: string[]): string[] {
  let options: readonly SecretOption[] = [];
  let awaited: SecretOption | undefined;
  return words.map((word) => {
    const option = awaited;
    awaited = undefined;
    if (/^[;|&\n]$/.test(word)) options = [];
    else if (option) return hide(word, option);
    else if (!word.startsWith("-")) options = secretOptionsOf(word) ?? options;

    for (const candidate of options) {
      const flag = candidate.flag.exec(word)?.[0];
      if (flag === undefined) continue;
      if (flag !== word) return flag + hide(word.slice(flag.length), candidate);
      if (!candidate.attachedOnly) awaited = candidate;
      break;
    }
    return word;
  });
}

function hide(value: string, { afterUser }: SecretOption): string {
  const quote = /^["']/.exec(value)?.[0] ?? "";
  const userEnd = afterUser ? value.indexOf(afterUser) : -1;
  if (afterUser && userEnd === -1) return value;
  // `-u KEY:` gives a key as the name.
  const hasPassword = userEnd !== -1 && userEnd + 1 + quote.length < value.length;
  return (hasPassword ? value.slice(0, userEnd + 1) : quote) + REDACTED + quote;
}
