export const EVENTS_PATH = "/senate/sandbox-audit";
export const REVIEWS_PATH = "/senate/reviews";
export const RUNS_PATH = "/senate/runs";
export const IMPORT_PATH = "/senate/runs/import";
export const ANALYSES_PATH = "/senate/analyses";
export const POLICIES_PATH = "/senate/policies";
export const EXCEPTIONS_PATH = "/senate/exceptions";
export const APPROVALS_PATH = "/senate/approvals";
export const OVERVIEW_PATH = "/senate/overview";
export const ASSIGNMENTS_PATH = "/senate/assignments";
export const ROLLOUT_PATH = "/senate/rollout";
export const SETTINGS_PATH = "/senate/settings";
export const API_PATH = "/senate/api";
export const SIGN_IN_PATH = "/sign-in";

export type Query = Record<string, string | string[] | undefined>;

export function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value) search.append(name, value);
  }
  return search.size > 0 ? `${path}?${search}` : path;
}

export const eventsPath = (query: Query): string => withQuery(EVENTS_PATH, query);
export const reviewsPath = (query: Query): string => withQuery(REVIEWS_PATH, query);
export const reviewPath = (id: string): string => `${REVIEWS_PATH}/${encodeURIComponent(id)}`;
export const policyPath = (name: string): string => `${POLICIES_PATH}/${encodeURIComponent(name)}`;
export const exceptionPath = (id: string): string => `${EXCEPTIONS_PATH}/${encodeURIComponent(id)}`;
export const approvalPath = (id: string): string => `${APPROVALS_PATH}/${encodeURIComponent(id)}`;
/** The task or the request for approval that an exception was proposed from. */
export const groundsPath = (exception: { review_id: string | null; approval_id: string | null }): string =>
  exception.review_id ? reviewPath(exception.review_id) : approvalPath(exception.approval_id ?? "");
export const newPolicyPath = (name: string): string => withQuery(policyPath(name), { new: "1" });
export const runPath = (id: string): string => `/senate/runs/${encodeURIComponent(id)}`;

/** A browser resolves `.` and `..` away however they are encoded, so such ids get a `~` in front. */
export function analysisPath(id: string): string {
  return `${ANALYSES_PATH}/${/^~*\.\.?$/.test(id) ? "~" : ""}${encodeURIComponent(id)}`;
}

export const webhookPath = (id: string): string => `${SETTINGS_PATH}/webhooks/${encodeURIComponent(id)}`;
export const suggestionPath = (analysisId: string): string => `${analysisPath(analysisId)}/suggestion`;

/** The reverse of `analysisPath`, for a page's parameter, which Next.js leaves encoded. */
export function analysisIdIn(segment: string): string {
  return decodeURIComponent(segment).replace(/^~(?=~*\.\.?$)/, "");
}

/** Where to go after signing in. Only the console's own pages qualify, so a crafted link leads nowhere else. */
export function returnPath(asked: unknown): string {
  const origin = "http://console.invalid";
  if (typeof asked !== "string" || !URL.canParse(asked, origin)) return EVENTS_PATH;
  const url = new URL(asked, origin);
  return url.origin === origin && url.pathname.startsWith("/senate/")
    ? url.pathname + url.search
    : EVENTS_PATH;
}
