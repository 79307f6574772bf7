import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

const CLIENT = { id: "console", secret: "client-secret" };
const newKeys = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
const encode = (json: unknown) => Buffer.from(JSON.stringify(json)).toString("base64url");

/** An OIDC provider on this machine: discovery, the code flow with PKCE, and signed ID tokens. */
export async function startOidcProvider() {
  const { publicKey, privateKey } = newKeys();
  const grants = new Map<string, URLSearchParams>();
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, issuer);
    const json = (body: unknown, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (provider.down) return json({}, 503);

    if (pathname === "/.well-known/openid-configuration") {
      return json({
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        userinfo_endpoint: `${issuer}/userinfo`,
        jwks_uri: `${issuer}/keys`,
        id_token_signing_alg_values_supported: ["RS256"],
      });
    }
    if (pathname === "/keys") return json({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "1" }] });
    if (pathname === "/userinfo") return json({ sub: provider.claims.sub, ...provider.userinfo });
    if (pathname === "/authorize") {
      const code = randomUUID();
      grants.set(code, searchParams);
      const back = `${searchParams.get("redirect_uri")}?code=${code}&state=${searchParams.get("state")}`;
      return response.writeHead(200, { "content-type": "text/html" }).end(`<a href="${back}">Allow</a>`);
    }
    if (pathname !== "/token") return response.writeHead(204).end();

    const form = new URLSearchParams(await text(request));
    const grant = grants.get(form.get("code")!);
    grants.delete(form.get("code")!);
    const challenge = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    const isClient = request.headers.authorization === `Basic ${btoa(`${CLIENT.id}:${CLIENT.secret}`)}`;
    if (!isClient || grant?.get("code_challenge") !== challenge) return json({ error: "invalid_grant" }, 400);
    const iat = Math.floor(Date.now() / 1000);
    const claims = {
      iss: issuer,
      aud: CLIENT.id,
      iat,
      exp: iat + 300,
      nonce: grant.get("nonce"),
      ...provider.claims,
    };
    const signed = `${encode({ alg: "RS256", kid: "1" })}.${encode(claims)}`;
    const key = provider.signsWithWrongKey ? newKeys().privateKey : privateKey;
    const signature = sign("sha256", Buffer.from(signed), key).toString("base64url");
    json({ token_type: "Bearer", access_token: randomUUID(), id_token: `${signed}.${signature}` });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  // To a browser this is another site than the console's 127.0.0.1, as a real provider is.
  const issuer = `http://localhost:${(server.address() as AddressInfo).port}`;

  const provider = {
    /** What the next ID token says, over the defaults. */
    claims: {} as Record<string, unknown>,
    userinfo: {},
    signsWithWrongKey: false,
    down: false,
    env: {
      SANDBOX_AUDIT_OIDC_ISSUER: issuer,
      SANDBOX_AUDIT_OIDC_CLIENT_ID: CLIENT.id,
      SANDBOX_AUDIT_OIDC_CLIENT_SECRET: CLIENT.secret,
      SANDBOX_AUDIT_OIDC_NAME: "Test ID",
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return provider;
}
