import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { promisify } from "node:util";
import { bareUrl } from "../protocol";
import type { Reporter } from "./reporter";
import { beforeCalling } from "./wrap";

const UNKNOWN_URL = "(unknown)";

type Options = Partial<Record<"protocol" | "hostname" | "host" | "port" | "path" | "socketPath", string>>;
type Use = (op: string, url: () => string) => void;

/** As Node does: the options override the URL. */
function requestUrl([first, second]: unknown[], protocol: string): string {
  const url = typeof first === "string" || first instanceof URL ? new URL(first) : undefined;
  const fromUrl = url && {
    protocol: url.protocol,
    hostname: url.hostname,
    port: url.port,
    path: url.pathname,
  };
  const options: Options = { ...fromUrl, ...((url ? second : first) as Options) };
  const path = options.path || "/";
  // A request to a proxy names its real target.
  if (/^https?:\/\//.test(path)) return path;
  const name = options.hostname || options.host || "localhost";
  const host = /:.*:/.test(name) && !name.startsWith("[") ? `[${name}]` : name;
  const authority = options.socketPath
    ? `unix:${options.socketPath}:`
    : host + (options.port ? `:${options.port}` : "");
  return `${options.protocol || protocol}//${authority}${path.startsWith("/") ? "" : "/"}${path}`;
}

function hookFetch(use: Use): void {
  if (typeof globalThis.fetch !== "function") return;
  globalThis.fetch = new Proxy(globalThis.fetch, {
    apply(target, self, args) {
      try {
        use("fetch", () => new URL(args[0]?.url ?? args[0]).href);
      } catch (refusal) {
        return Promise.reject(refusal);
      }
      return Reflect.apply(target, self, args);
    },
  });
}

function hookHttp2(use: Use): void {
  const original = http2.connect;
  const connect = (...args: Parameters<typeof original>): http2.ClientHttp2Session => {
    const origin = (): string => new URL(requestUrl([args[0]], "https:")).origin;
    use("http2.connect", origin);
    const session = original(...args);
    Object.defineProperty(session, "request", { value: session.request, writable: true, configurable: true });
    beforeCalling(session, "request", ([headers]) =>
      use("http2.request", () => origin() + ((headers as http2.OutgoingHttpHeaders)?.[":path"] ?? "/")),
    );
    return session;
  };
  // Node's own promise form would go straight to the original.
  const promised = (authority: string, options?: object): Promise<http2.ClientHttp2Session> =>
    new Promise((resolve, reject) => {
      const session = connect(authority, options, () => resolve(session.off("error", reject)));
      session.once("error", reject);
    });
  Reflect.set(http2, "connect", Object.defineProperty(connect, promisify.custom, { value: promised }));
}

export function hookRequests(reporter: Reporter): void {
  const use: Use = (op, url) => {
    let target = UNKNOWN_URL;
    try {
      target = url();
    } catch {
      // Node is about to say what is wrong with the arguments.
    }
    // Nothing leaves the process for these.
    if (!/^(data|blob):/i.test(target)) reporter.use("http", op, bareUrl(target) || UNKNOWN_URL);
  };
  hookFetch(use);
  for (const [scheme, module] of Object.entries({ http, https })) {
    for (const name of ["request", "get", "ClientRequest"]) {
      beforeCalling(module, name, (args) => use(`${scheme}.${name}`, () => requestUrl(args, `${scheme}:`)));
    }
  }
  hookHttp2(use);
}
