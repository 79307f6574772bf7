// Nothing in this folder is shipped, so a production console cannot relax its headers or sign in by a link.
import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import next from "next";
import type { WebApp } from "@/server/next-app";

export const DEVELOPER = { name: "Developer", email: "developer@console.test", password: randomUUID() };
export const SIGN_IN_PATH = `/dev/sign-in/${randomUUID()}`;

export async function post(url: string, body: object): Promise<Response> {
  const headers = { "content-type": "application/json" };
  const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${url} answered ${reply.status}: ${await reply.text()}`);
  return reply;
}

/** In development React needs `eval` for stack traces, and Next's error overlay has inline styles and a font. */
function relaxContentSecurityPolicy(response: ServerResponse): void {
  const policy = String(response.getHeader("content-security-policy"))
    .replace("script-src ", "script-src 'unsafe-eval' ")
    .replace(/style-src [^;]*/, "style-src 'self' 'unsafe-inline'; font-src 'self'");
  response.setHeader("content-security-policy", policy);
}

/** Next's development server, which adds its hot-reload websocket to the server that gets the first request. */
export const developmentApp: WebApp = {
  routeOf: () => "other",
  async load(hostname, port, localUrl) {
    process.env.NEXT_TELEMETRY_DISABLED = "1";
    const app = next({ dev: true, hostname, port });
    await app.prepare();
    const handle = app.getRequestHandler();
    return async (request, response) => {
      relaxContentSecurityPolicy(response);
      if (request.url !== SIGN_IN_PATH) return handle(request, response);
      const { headers } = await post(`${localUrl}/api/auth/sign-in`, DEVELOPER);
      response.writeHead(303, { location: "/", "set-cookie": headers.getSetCookie() }).end();
    };
  },
};
