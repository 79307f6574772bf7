/**
 * Valid shell that the grammar rejects, each with a spelling of the same length that it takes. They are tried only on
 * a script that does not parse, and none of them hides a command.
 */
const REPAIRS: [RegExp, (found: string) => string][] = [
  [/<>/g, () => " >"],
  [/\bfor \w+ do\b/g, (found) => found.replace(/ do$/, ";do")],
  [/\$\$(?=;)/g, () => "$_"],
  [/ = ~ (?=-[ao] |\])/g, () => " = _ "],
];

export function repairBash(code: string): string {
  return REPAIRS.reduce((text, [pattern, respell]) => text.replace(pattern, respell), code);
}
