import { type AddressRange, parseRange } from "@/lib/console/base/client-address";
import { LIMITS } from "@/lib/console/base/limits";
import { LOG_LEVELS } from "@/lib/console/base/log";
import type { OidcSettings } from "@/lib/console/base/runtime";
import { UserError } from "@/lib/node/system/errors";
import type { TlsFiles } from "./certificate";

export interface Environment {
  databaseUrl: string | undefined;
  publicOrigin: string | undefined;
  adminToken: string | undefined;
  sessionSecret: string | undefined;
  trustedProxies: AddressRange[];
  oidc: OidcSettings | undefined;
  tls: TlsFiles | undefined;
  metricsToken: string | undefined;
  sealKeyFile: string | undefined;
  /** Requests a second for each token. 0 is no limit. */
  rateLimit: number;
  sendsWebhooks: boolean;
}

const MIN_SECRET_LENGTH = 32;

export function readEnvironment(env: NodeJS.ProcessEnv): Environment {
  checkLogLevel(env.SANDBOX_AUDIT_LOG_LEVEL);
  return {
    databaseUrl: readDatabaseUrl(env.DATABASE_URL),
    publicOrigin: readPublicOrigin(env.SANDBOX_AUDIT_PUBLIC_URL),
    adminToken: readSecret(env, "SANDBOX_AUDIT_ADMIN_TOKEN"),
    sessionSecret: readSecret(env, "SANDBOX_AUDIT_SESSION_SECRET"),
    trustedProxies: readTrustedProxies(env.SANDBOX_AUDIT_TRUSTED_PROXIES),
    oidc: readOidc(env),
    tls: readTls(env),
    metricsToken: readSecret(env, "SANDBOX_AUDIT_METRICS_TOKEN"),
    sealKeyFile: env.SANDBOX_AUDIT_SEAL_KEY || undefined,
    rateLimit: readRateLimit(env.SANDBOX_AUDIT_RATE_LIMIT),
    sendsWebhooks: readWebhookSwitch(env.SANDBOX_AUDIT_WEBHOOKS),
  };
}

function checkLogLevel(level: string | undefined): void {
  if (!level || LOG_LEVELS.some((known) => known === level)) return;
  throw new UserError(`SANDBOX_AUDIT_LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}.`);
}

function readRateLimit(given: string | undefined): number {
  if (!given) return LIMITS.tokenRequestsPerSecond;
  if (/^\d{1,9}$/.test(given)) return Number(given);
  throw new UserError(
    "SANDBOX_AUDIT_RATE_LIMIT must be a whole number of requests a second, or 0 for no limit.",
  );
}

function readWebhookSwitch(given: string | undefined): boolean {
  if (!given || given === "on" || given === "off") return given !== "off";
  throw new UserError("SANDBOX_AUDIT_WEBHOOKS must be on or off.");
}

function readTls(env: NodeJS.ProcessEnv): TlsFiles | undefined {
  const { SANDBOX_AUDIT_TLS_CERT: certFile, SANDBOX_AUDIT_TLS_KEY: keyFile } = env;
  if (!certFile && !keyFile) return undefined;
  if (!certFile || !keyFile)
    throw new UserError("TLS needs both SANDBOX_AUDIT_TLS_CERT and SANDBOX_AUDIT_TLS_KEY.");
  if (/^http:/i.test(env.SANDBOX_AUDIT_PUBLIC_URL ?? "")) {
    throw new UserError("With SANDBOX_AUDIT_TLS_CERT, SANDBOX_AUDIT_PUBLIC_URL must start with https://.");
  }
  return { certFile, keyFile };
}

function readDatabaseUrl(url: string | undefined): string | undefined {
  if (!url || /^postgres(ql)?:\/\//.test(url)) return url || undefined;
  throw new UserError("DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE.");
}

function readPublicOrigin(given: string | undefined): string | undefined {
  if (!given) return undefined;
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw new UserError(
    "SANDBOX_AUDIT_PUBLIC_URL must be an http or https URL with no path, such as https://audit.example.com.",
  );
}

function readSecret(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const secret = env[name]?.trim();
  if (!secret || secret.length >= MIN_SECRET_LENGTH) return secret || undefined;
  throw new UserError(
    `${name} must have at least ${MIN_SECRET_LENGTH} characters, and has ${secret.length}.`,
  );
}

function readTrustedProxies(list = ""): AddressRange[] {
  return (list.match(/[^\s,]+/g) ?? []).map((text) => {
    const range = parseRange(text);
    if (range) return range;
    throw new UserError(
      `SANDBOX_AUDIT_TRUSTED_PROXIES: ${text} is not an address, or a range such as 10.0.0.0/8.`,
    );
  });
}

function readOidc(env: NodeJS.ProcessEnv): OidcSettings | undefined {
  const [issuer, clientId, clientSecret, name] = ["ISSUER", "CLIENT_ID", "CLIENT_SECRET", "NAME"].map(
    (part) => env[`SANDBOX_AUDIT_OIDC_${part}`]?.trim() || undefined,
  );
  if (!issuer && !clientId && !clientSecret) return undefined;
  if (!issuer || !clientId) {
    throw new UserError(
      "Single sign-on needs both SANDBOX_AUDIT_OIDC_ISSUER and SANDBOX_AUDIT_OIDC_CLIENT_ID.",
    );
  }
  // Whoever can tamper with plain HTTP could hand over signing keys of their own.
  const isSafe = /^(https:\/\/[^/]|http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(\/|$))/.test(issuer);
  if (!isSafe || !URL.canParse(issuer)) {
    throw new UserError("SANDBOX_AUDIT_OIDC_ISSUER must be an https URL, or an http one on this machine.");
  }
  return {
    name: name ?? "single sign-on",
    issuer: issuer.replace(/(\/\.well-known\/openid-configuration)?\/*$/, ""),
    clientId,
    clientSecret,
  };
}
