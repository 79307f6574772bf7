/** One setting of a git configuration file. */
export interface GitSetting {
  /** As `git config --list` gives it: `section.name` or `section.Subsection.name`. */
  key: string;
  /** Undefined for a name that stands alone, which git takes as true. */
  value: string | undefined;
}

const BETWEEN_SETTINGS = /[ \t\r\n]+|[#;][^\n]*/y;
const HEADER = /\[([A-Za-z\d.-]+)(?:[ \t\r]+"((?:[^"\\\n]|\\[^\n])*)")?\]/y;
const NAME = /([A-Za-z][A-Za-z\d-]*)[ \t]*(=|\n|$)/y;
/** Far beyond any real file. A job writes these files, and each setting repeats its section's name. */
const MAX_KEY_LENGTH = 1024;
const MAX_SETTINGS = 20_000;
const ESCAPES: Record<string, string> = { "\n": "", n: "\n", t: "\t", b: "\b", "\\": "\\", '"': '"' };

/** The value that starts at `start`, and where it ends. Undefined when git would refuse it. */
function readValue(text: string, start: number): [value: string, end: number] | undefined {
  let [value, spaces, isQuoted, isComment] = ["", "", false, false];
  let at = start;
  for (; at < text.length && text[at] !== "\n"; at++) {
    const character = text.charAt(at);
    if (isComment) continue;
    if (!isQuoted && " \t\r".includes(character)) spaces += value === "" ? "" : character;
    else if (!isQuoted && "#;".includes(character)) isComment = true;
    else {
      const meant = character === "\\" ? ESCAPES[text[++at] ?? "\n"] : character === '"' ? "" : character;
      if (meant === undefined) return undefined;
      if (character === '"') isQuoted = !isQuoted;
      value += spaces + meant;
      spaces = "";
    }
  }
  return isQuoted ? undefined : [value, at];
}

/** The settings in order, as git-config(1) reads them. Undefined when git would refuse the file, or it is outsize. */
export function parseGitConfig(saved: string): GitSetting[] | undefined {
  const text = saved.replaceAll("\r\n", "\n");
  const settings: GitSetting[] = [];
  let [at, section] = [0, ""];
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  };
  while (at < text.length) {
    if (take(BETWEEN_SETTINGS)) continue;
    const [, heading, subsection] = take(HEADER) ?? [];
    if (heading !== undefined) {
      section = `${heading.toLowerCase()}.${subsection === undefined ? "" : `${subsection.replace(/\\(.)/gs, "$1")}.`}`;
      continue;
    }
    const [, name, ending] = take(NAME) ?? [];
    const [value, end] = ending === "=" ? (readValue(text, at) ?? []) : [undefined, at];
    if (name === undefined || end === undefined) return undefined;
    if (section.length + name.length > MAX_KEY_LENGTH || settings.length === MAX_SETTINGS) return undefined;
    settings.push({ key: section + name.toLowerCase(), value });
    at = end;
  }
  return settings;
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

export function formatGitConfig(settings: readonly GitSetting[]): string {
  let previous = "";
  const lines = settings.map(({ key, value }) => {
    const [first, last] = [key.indexOf("."), key.lastIndexOf(".")];
    const header = `[${key.slice(0, first)}${first < last ? ` ${quoted(key.slice(first + 1, last))}` : ""}]\n`;
    const line = `${header === previous ? "" : header}\t${key.slice(last + 1)}`;
    previous = header;
    return value === undefined ? `${line}\n` : `${line} = ${quoted(value)}\n`;
  });
  return lines.join("");
}
