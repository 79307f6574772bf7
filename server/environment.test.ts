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
])("%j stops the start", (env, cause) => {
  expect(() => readEnvironment(env)).toThrow(cause);
});
