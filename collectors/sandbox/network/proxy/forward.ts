import { request as sendRequest, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { authorisationFor, formatHead } from "@/lib/node/net/dial";
import { fixedAddresses, readAuthority, type Target } from "@/lib/node/net/targets";
import { hostAndPort } from "@/lib/policy/hosts";
import { answerOf, answerTo, type Answer, type Client } from "./client";
import type { Link, ProxyConnection } from "./proxy-connection";
import { MAX_SNIFFED_BYTES, nameInAuthority } from "./sniff-host";
import { relayFromServer, relayToServer } from "./tunnel";

const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "te", "upgrade", "http2-settings"];
const FOR_THE_PROXY = ["proxy-authorization", "proxy-authenticate", "proxy-authentication-info"];
/** Without these a body would be read as the next request, so `Connection` cannot remove them. */
const FRAMING = ["content-length", "transfer-encoding"];
const PROXY_AUTHENTICATION_REQUIRED = 407;

interface Resource extends Target {
  isSecure: boolean;
  /** For the `Host` header. */
  authority: string;
  /** With its query, exactly as the client wrote it. */
  path: string;
}

function readResource(url: string): Resource | undefined {
  const [, secure, written = "", rest = ""] = /^(?:http|ws)(s?):\/\/([^/?#]*)(.*)$/i.exec(url) ?? [];
  const usualPort = secure ? 443 : 80;
  const target = readAuthority(written, usualPort);
  if (!target) return undefined;
  const authority = hostAndPort(target.host, target.port).replace(new RegExp(`:${usualPort}$`), "");
  return { ...target, isSecure: Boolean(secure), authority, path: rest.startsWith("/") ? rest : `/${rest}` };
}

export function withoutHeaders(raw: string[], names: string[]): string[] {
  return raw.filter((_, index) => !names.includes(raw[index - (index % 2)]?.toLowerCase() ?? ""));
}

function endToEndHeaders({ rawHeaders, headers }: IncomingMessage, ...dropped: string[]): string[] {
  const listed = (headers.connection ?? "").split(",").map((name) => name.trim().toLowerCase());
  const named = listed.filter((name) => !FRAMING.includes(name));
  return withoutHeaders(rawHeaders, [...HOP_BY_HOP, ...FOR_THE_PROXY, ...named, ...dropped]);
}

function requestHeaders(
  request: IncomingMessage,
  resource: Resource,
  link: Link,
  upgrade?: string,
): string[] {
  const isFramed = FRAMING.some((name) => name in request.headers);
  return [
    ...["Host", resource.authority],
    // Max-Forwards could make an upstream proxy echo the request, with the collector's credentials in it.
    ...endToEndHeaders(request, "host", "expect", "max-forwards"),
    ...(!isFramed && /^P/.test(request.method ?? "") ? ["Content-Length", "0"] : []),
    ...(upgrade ? ["Connection", "Upgrade", "Upgrade", upgrade] : ["Connection", "close"]),
    ...(link.forwarder ? authorisationFor(link.forwarder) : []),
  ];
}

/** Judges one request with a whole URL, and sends it on over a connection of its own. */
export async function forward(
  client: Client,
  request: IncomingMessage,
  response: ServerResponse,
  upgrade?: string,
): Promise<void> {
  function answer({ status, headers, body }: Answer): void {
    if (client.isHalted() || response.writableEnded) return;
    if (response.headersSent) response.destroy();
    else response.writeHead(status, headers).end(body);
    request.unpipe().resume();
  }
  const resource = readResource(request.url ?? "");
  if (!resource) return answer(answerOf(400, "sandbox-audit: a request to a proxy needs a whole http URL."));

  try {
    const { host, port, isSecure } = resource;
    const carries = isSecure ? "tls" : upgrade ? "bytes" : "request";
    const connection = client.begin({ via: "http", method: request.method, host, port, carries });
    response.once("close", () => connection.isDraining() || connection.end());
    // Some clients put the proxy's own address here. The header is replaced in any case.
    const names = (request.headersDistinct.host ?? []).filter(Boolean).map(nameInAuthority);
    const link = await connection.open({
      protocol: "http",
      names: names.filter((name) => !fixedAddresses(name)),
    });
    if (client.isHalted()) return;
    const fail = (error: unknown): void => answer(answerTo(connection.failure(error)));

    const outgoing = sendRequest({
      createConnection: () => link.socket,
      method: request.method,
      path: link.forwarder ? `http://${resource.authority}${resource.path}` : resource.path,
      headers: requestHeaders(request, resource, link, upgrade),
      maxHeaderSize: MAX_SNIFFED_BYTES,
    });
    // Once there is a reply, its own stream says whether it was cut off.
    outgoing.on("error", (error) => response.headersSent || fail(error));
    outgoing.once("response", (reply) => {
      try {
        passReply(reply.on("error", fail), response, link);
      } catch (error) {
        fail(error);
      }
    });
    outgoing.once("upgrade", (reply, server, head) => {
      if (upgrade) join(client.socket, server, connection, reply, head);
      else fail(new Error("the server switched protocols unasked"));
    });
    request.pipe(outgoing);
    // A socket that was paused after a handshake stays so when a listener is added.
    outgoing.once("socket", (socket) => socket.resume());
  } catch (error) {
    answer(answerTo(error));
  }
}

function passReply(reply: IncomingMessage, response: ServerResponse, { forwarder }: Link): void {
  const { statusCode = 502, statusMessage } = reply;
  if (forwarder && statusCode === PROXY_AUTHENTICATION_REQUIRED) {
    throw new Error("the upstream proxy did not accept the collector's credentials");
  }
  response.sendDate = false;
  response.writeHead(statusCode, statusMessage, endToEndHeaders(reply, "transfer-encoding", "trailer"));
  // A stream of events may send nothing more for a long time.
  if (!("content-length" in reply.headers)) response.flushHeaders();
  reply.pipe(response);
}

function join(
  client: Socket,
  server: Socket,
  connection: ProxyConnection,
  reply: IncomingMessage,
  head: Buffer,
): void {
  client.write(Buffer.concat([formatHead("HTTP/1.1 101 Switching Protocols", reply.rawHeaders), head]));
  relayFromServer(server, client, connection);
  relayToServer(client, server, connection);
}
