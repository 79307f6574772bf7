import { AppError } from "../base/errors";

export const CROSS_SITE = "A request from another site cannot change anything here.";

/** A browser adds cookies to another site's requests too, but it also says where each request came from. */
export function isCrossSite(header: (name: string) => string | undefined, ownOrigin?: string): boolean {
  const site = header("sec-fetch-site");
  if (site !== undefined) return site !== "same-origin" && site !== "none";
  const origin = header("origin");
  if (origin === undefined || origin === ownOrigin) return false;
  return !URL.canParse(origin) || new URL(origin).host !== header("host");
}

export function refuseCrossSite(headers: Headers, ownOrigin: string): void {
  if (isCrossSite((name) => headers.get(name) ?? undefined, ownOrigin)) {
    throw new AppError("forbidden", CROSS_SITE);
  }
}
