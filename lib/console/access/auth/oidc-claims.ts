// Providers vouch for an address in different places. Google's ID token has `email_verified`, Okta's leaves that to
// userinfo, and Microsoft Entra ID has `xms_edov` instead, for an address in a domain that its tenant has proved.
import { parseObject } from "@/lib/text/json";

type Claims = Record<string, unknown>;

export interface Identity {
  sub: string;
  email: string | undefined;
  name: string | undefined;
  emailVerified: boolean;
}

const TIMEOUT_MS = 10_000;

const textOf = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;

/** Undefined when these claims do not say. */
function verdictIn(claims: Claims): boolean | undefined {
  const verdict = claims.email_verified ?? claims.xms_edov ?? undefined;
  return verdict === undefined ? undefined : /^(true|1)$/i.test(String(verdict));
}

async function fetchClaims(url: string, headers?: HeadersInit): Promise<Claims> {
  const reply = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => undefined);
  return (reply?.ok && parseObject(await reply.text())) || {};
}

/** The ID token has been verified already. */
export async function identify(
  issuer: string,
  tokens: { idToken?: string; accessToken?: string },
): Promise<Identity | null> {
  const token = parseObject(Buffer.from(tokens.idToken?.split(".")[1] ?? "", "base64url").toString()) ?? {};
  const sub = textOf(token.sub);
  if (!sub) return null;
  let source = token;
  if (!textOf(token.email) || verdictIn(token) === undefined) {
    const endpoint = textOf(
      (await fetchClaims(`${issuer}/.well-known/openid-configuration`)).userinfo_endpoint,
    );
    const info = endpoint
      ? await fetchClaims(endpoint, { authorization: `Bearer ${tokens.accessToken}` })
      : {};
    // An address and its verdict always come from the same claims, so one address cannot vouch for another.
    if (info.sub === sub && textOf(info.email)) source = info;
  }
  return {
    sub,
    email: textOf(source.email),
    name: textOf(token.name ?? source.name),
    emailVerified: verdictIn(source) === true,
  };
}
