import { AppError } from "@/lib/errors";
import { runtime } from "@/lib/runtime";

/** A browser adds cookies to another site's requests too, but it also says where each request came from. */
export function refuseCrossSite(headers: Headers): void {
  if (!isCrossSite(headers)) return;
  throw new AppError("forbidden", "A request from another site cannot change anything here.");
}

function isCrossSite(headers: Headers): boolean {
  const site = headers.get("sec-fetch-site");
  if (site !== null) return site !== "same-origin" && site !== "none";
  const origin = headers.get("origin");
  if (origin === null || origin === runtime().origin) return false;
  return !URL.canParse(origin) || new URL(origin).host !== headers.get("host");
}
