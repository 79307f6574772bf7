import { expect, test } from "vitest";
import { readEnvironment } from "./environment";

const withIssuer = (issuer: string) => ({
  SANDBOX_AUDIT_OIDC_ISSUER: issuer,
  SANDBOX_AUDIT_OIDC_CLIENT_ID: "console",
});

test.each([
  "https://id.test/realm",
  "https://id.test/realm/",
  "https://id.test/realm/.well-known/openid-configuration",
])("%s names the same issuer", (issuer) => {
  expect(readEnvironment(withIssuer(issuer)).oidc?.issuer).toBe("https://id.test/realm");
});

test.each([
  [{ SANDBOX_AUDIT_OIDC_CLIENT_SECRET: "secret" }, /needs both/],
  [withIssuer("http://id.test"), /https URL/],
  [withIssuer("http://localhost.id.test"), /https URL/],
  [withIssuer("http://localhost:1@id.test"), /https URL/],
  [{ SANDBOX_AUDIT_TRUSTED_PROXIES: "10.0.0.0/8, proxy.test" }, /proxy.test is not an address/],
  [{ SANDBOX_AUDIT_TLS_KEY: "key.pem" }, /needs both/],
  [
    { SANDBOX_AUDIT_TLS_KEY: "k", SANDBOX_AUDIT_TLS_CERT: "c", SANDBOX_AUDIT_PUBLIC_URL: "http://a.test" },
    /https/,
  ],
  [{ SANDBOX_AUDIT_LOG_LEVEL: "loud" }, /one of debug, info/],
  [{ SANDBOX_AUDIT_WEBHOOKS: "false" }, /on or off/],
  [{ SANDBOX_AUDIT_RATE_LIMIT: "-1" }, /whole number/],
  [{ SANDBOX_AUDIT_METRICS_TOKEN: "short" }, /at least 32/],
])("%j stops the start", (env, cause) => {
  expect(() => readEnvironment(env)).toThrow(cause);
});
