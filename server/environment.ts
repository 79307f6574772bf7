import { UserError } from "@/collectors/errors";

export interface Environment {
  databaseUrl: string | undefined;
  publicOrigin: string | undefined;
  adminToken: string | undefined;
  sessionSecret: string | undefined;
}

const MIN_SECRET_LENGTH = 32;

export function readEnvironment(env: NodeJS.ProcessEnv): Environment {
  return {
    databaseUrl: readDatabaseUrl(env.DATABASE_URL),
    publicOrigin: readPublicOrigin(env.SANDBOX_AUDIT_PUBLIC_URL),
    adminToken: readSecret(env, "SANDBOX_AUDIT_ADMIN_TOKEN"),
    sessionSecret: readSecret(env, "SANDBOX_AUDIT_SESSION_SECRET"),
  };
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
