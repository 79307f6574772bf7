import type { Hit, HostJudge, Span } from "./finding";
import { spanOf } from "./spans";
import { UPLOAD_PROGRAMS, type Command, type Destination } from "./upload-programs";

const LONGEST_COMMAND = 4000;
const MOST_DESTINATIONS = 8;

const NAMES = Object.keys(UPLOAD_PROGRAMS).join("|");
const PROGRAM = new RegExp(String.raw`(?:\b|(?<=\\n))(${NAMES})(?:\.exe)?[ \t]`, "g");
const SHELL_SOCKET = /> ?&? ?\/dev\/(?:tcp|udp)\/([\w.-]{1,253})\/(\d{1,5})/g;
/** A word of a command, after any blanks and continued lines. */
const WORD =
  /(?:[ \t]|\\\n)*(?:(\d?[<>]{1,3}&?)|((?:[^\s"'`\\;|&<>$]|\$\([^()\n]{0,200}\)|\$|`[^`\n]{1,200}`|\\.|"(?:[^"\\]|\\[^])*"|'[^']*')+))/y;
const PIPED = /(?<!\|)\|\s{0,8}(?:sudo )?(?:\/[\w/]{1,30}\/)?$/;
const QUOTED: Record<string, RegExp> = { '"': /^(?:[^"\\\n]|\\[^])*/, "'": /^[^'\n]*/, "`": /^[^`]*/ };

/** The words after a program's name. The text is prose or a log, so a shell's parser would refuse most of it. */
function readCommand(text: string, name: Span): Command & { end: number } {
  const whole = text.slice(name.end, name.end + LONGEST_COMMAND);
  // A command that is quoted, in Markdown or JSON, ends with its quote.
  const rest = QUOTED[text.charAt(name.start - 1)]?.exec(whole)?.[0] ?? whole;
  const command = {
    words: [] as string[],
    isFed: PIPED.test(text.slice(Math.max(0, name.start - 48), name.start)),
  };
  let length = 0;
  let isRedirected = false;
  WORD.lastIndex = 0;
  for (let match = WORD.exec(rest); match && !match[2]?.startsWith("#"); match = WORD.exec(rest)) {
    const [, redirection, word] = match;
    length = WORD.lastIndex;
    if (word && !isRedirected) command.words.push(word.replace(/\\?["']/g, "").replace(/^--url=/, ""));
    if (redirection?.startsWith("<")) command.isFed = true;
    isRedirected = redirection !== undefined;
  }
  return { ...command, end: name.end + length };
}

/** Commands that send data to a host which the policy does not allow. */
export function findUploads(text: string, allows: HostJudge): Hit[] {
  const hits: Hit[] = [];
  const report = (rule: string, { start, end }: Span, destinations: Destination[]): void => {
    const refused = destinations.slice(0, MOST_DESTINATIONS).find(({ host, port }) => !allows(host, port));
    if (!refused) return;
    const at = text.slice(start, end).lastIndexOf(refused.host);
    const host = at === -1 ? undefined : { start: start + at, end: start + at + refused.host.length };
    const message = "A command that uploads to a host which the policy does not allow";
    hits.push({ type: "exfiltration", rule, message, start, end, host });
  };

  // Each program reads a stretch of text once, however often its name recurs there.
  const readTo = new Map<string, number>();
  for (const match of text.matchAll(PROGRAM)) {
    const [, name = ""] = match;
    if (match.index < (readTo.get(name) ?? 0)) continue;
    const command = readCommand(text, spanOf(match));
    readTo.set(name, command.end);
    report(
      name.toLowerCase(),
      { start: match.index, end: command.end },
      UPLOAD_PROGRAMS[name]?.(command) ?? [],
    );
  }
  for (const match of text.matchAll(SHELL_SOCKET)) {
    report("shell_socket", spanOf(match), [{ host: match[1] ?? "", port: Number(match[2]) }]);
  }
  return hits;
}
