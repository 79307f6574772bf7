// The API explains a refusal to programmers. These are the same explanations for someone at a page.

export const SESSION_ENDED = "Your session has ended, so nothing was changed. What you typed is kept.";
export const UNREACHABLE = "The console did not answer. Check your connection, and try again.";

const FIELD_NAMES: Record<string, string> = {
  q: "the search text",
  analysis_id: "the analysis",
  run_id: "the run",
  blocked: "the result",
  assignee_id: "the assignee",
  since: "the start time",
  until: "the end time",
  updated_since: "the time of change",
  expires_at: "the expiry",
  only_for: "the label",
  url: "the URL",
  email: "the email address",
  cursor: "the place in the list",
  days: "the number of days",
  yaml: "the policy",
};

const PHRASES: [RegExp, string][] = [
  [/^Invalid (?:option|input): expected (?:one of )?(".*)/, "must be one of $1"],
  [/^Invalid input: expected \w+, received array/, "is given more than once"],
  [/^Invalid input: expected \w+, received (undefined|null)/, "is missing"],
  [/^Invalid input: expected (number|int).*/, "must be a whole number"],
  [/^Too big: expected string to have <=(\d+).*/, "can have at most $1 characters"],
  [/^Too big: .*<=(\d+).*/, "can be at most $1"],
  [/^Too small: expected (string|array).*/, "must not be empty"],
  [/^Too small: .*>=(\d+).*/, "must be at least $1"],
  [/^expected a UUID/, "needs the whole id, as the run's page shows it"],
  [/^expected /, "must be "],
  [/^Invalid .*/, "is not valid"],
  [/^not /, "is not "],
];

function rewordIssue(issue: string): string {
  const unknown = /^Unrecognized keys?: (.*)/.exec(issue)?.[1];
  if (unknown) return `There is no filter called ${unknown}.`;
  const [, field, message] = /^([a-z][a-z_]*)(?:\.\w+)*: (.*)/s.exec(issue) ?? [];
  if (field === undefined || message === undefined) return issue;
  const [pattern, phrase] = PHRASES.find(([each]) => each.test(message)) ?? [];
  const predicate = pattern && phrase ? message.replace(pattern, phrase).replaceAll('"|"', '", "') : message;
  const subject = FIELD_NAMES[field] ?? `the ${field.replaceAll("_", " ")}`;
  const isSentence = !/^(must|is|can|cannot|needs|has|have|lists|takes|holds|may) /.test(predicate);
  const sentence = isSentence ? `check ${subject}: ${predicate}` : `${subject} ${predicate}`;
  return `${sentence.charAt(0).toUpperCase()}${sentence.slice(1).replace(/(?<![.?])$/, ".")}`;
}

/** Turns `note: must not be empty` into a sentence, and leaves a sentence as it is. */
export const inPlainWords = (detail: string): string =>
  detail
    .split(/; (?=[a-z][\w.]*: |Unrecognized)/)
    .map(rewordIssue)
    .join(" ");

/** `detail` is absent when something before the console answered, such as a proxy. */
export function explainRefusal(status: number, detail: unknown): string {
  if (status === 401) return SESSION_ENDED;
  if (typeof detail !== "string") return UNREACHABLE;
  if (status === 403 && detail.includes(" role")) return `${detail} Ask an admin if you need it.`;
  if (status === 413) return "That is too large for the console. Shorten it, and try again.";
  if (status === 500)
    return "The console met a fault. Try again; if it happens again, an admin will find the cause in its log.";
  return inPlainWords(detail);
}
