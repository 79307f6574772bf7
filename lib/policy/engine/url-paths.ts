// Servers disagree about what a path means: whether `%2F` separates, whether `..` climbs, and what follows a `;`.
// The proxy cannot know which kind it has reached, so a path is judged under each reading.

/** Turns a path into its components. */
export type Reading = (path: string) => string[];

const MAX_DECODINGS = 3;
/** A path without these is the same to every server. */
const AMBIGUOUS = /[%;\\#]|\/[./]|[. ](\/|$)/;

/** Byte by byte, so that no malformed escape can make it fail. */
const decode = (text: string): string =>
  text.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));

function climb(components: string[]): string[] {
  const kept: string[] = [];
  for (const component of components) {
    if (component === "..") kept.pop();
    else if (component !== ".") kept.push(component);
  }
  return kept;
}

const DOT_RULES: ((components: string[]) => string[])[] = [
  (components) => components,
  climb,
  (components) => climb(components.filter(Boolean)),
];

/** As Java's servers and Windows do: `;` starts parameters, `\` separates, and a name's last dots do not count. */
function splitLoosely(path: string): string[] {
  const [whole = ""] = path.split(/[\0?#]/);
  return whole.split(/[/\\]/).map((component) => {
    const [name = ""] = component.split(";");
    let end = name.length;
    while (name[end - 1] === "." || name[end - 1] === " ") end--;
    return end > 0 ? name.slice(0, end) : name.trimEnd();
  });
}

const SPLITTERS = [(path: string): string[] => path.split("/"), splitLoosely];

const READINGS: Reading[] = SPLITTERS.flatMap((split) =>
  DOT_RULES.flatMap((resolveDots) => [
    (path: string) => resolveDots(split(path).map(decode)).filter(Boolean),
    (path: string) => resolveDots(split(path)).map(decode).filter(Boolean),
    ...Array.from({ length: MAX_DECODINGS }, (_, more) => (path: string) => {
      for (let times = 0; times <= more; times++) path = decode(path);
      return resolveDots(split(path)).filter(Boolean);
    }),
  ]),
);

export function readingsOf(path: string): Reading[] {
  return AMBIGUOUS.test(path) ? READINGS : READINGS.slice(0, 1);
}
