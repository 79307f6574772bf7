import {
  request as sendRequest,
  STATUS_CODES,
  type IncomingMessage,
  type RequestOptions,
  type ServerResponse,
} from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import { authorisationFor, formatHead } from "@/lib/node/net/dial";
import { fixedAddresses, readAuthority, type Target } from "@/lib/node/net/targets";
import { hostAndPort } from "@/lib/policy/hosts";
import { decodersFor, type Masking } from "../interception/masking";
import { Refusal } from "../refusal";
import { answerOf, answerTo, type Answer, type Client } from "./client";
import type { Origin } from "./origin";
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

/** Inside a tunnel a request has only a path. */
function resourceAt({ target, trusted }: Origin, url: string): Resource | undefined {
  const path = url.startsWith("/") ? url : readResource(url)?.path;
  return path === undefined
    ? undefined
    : readResource(`http${trusted ? "s" : ""}://${hostAndPort(target.host, target.port)}${path}`);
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
  { authority }: Resource,
  { forwarder, origin }: Way,
  upgrade?: string,
): string[] {
  const isFramed = FRAMING.some((name) => name in request.headers);
  return [
    ...["Host", authority],
    // Max-Forwards could make an upstream proxy echo the request, with the collector's credentials in it.
    ...endToEndHeaders(request, "host", "expect", "max-forwards"),
    ...(!isFramed && /^P/.test(request.method ?? "") ? ["Content-Length", "0"] : []),
    ...(upgrade
      ? ["Connection", "Upgrade", "Upgrade", upgrade]
      : ["Connection", origin ? "keep-alive" : "close"]),
    ...(forwarder ? authorisationFor(forwarder) : []),
  ];
}

/** How one request gets to its server: through its tunnel's origin, or over a connection of its own. */
interface Way extends Pick<Link, "forwarder"> {
  origin?: Origin;
  address: string | undefined;
  options: Pick<RequestOptions, "agent" | "createConnection">;
  connection(): ProxyConnection;
}

async function openWay(
  client: Client,
  request: IncomingMessage,
  response: ServerResponse,
  resource: Resource,
  upgrade?: string,
): Promise<Way> {
  // Some clients put the proxy's own address here. The header is replaced in any case.
  const named = (request.headersDistinct.host ?? []).filter(Boolean).map(nameInAuthority);
  const names = named.filter((name) => !fixedAddresses(name));
  const { origin } = client;
  if (origin) {
    client.interception?.checkNames(client.claim, origin.target, names);
    return {
      origin,
      address: origin.address,
      options: { agent: origin },
      connection: () => origin.connection,
    };
  }
  const { host, port, isSecure } = resource;
  const carries = isSecure ? "tls" : upgrade ? "bytes" : "request";
  const connection = client.begin({ via: "http", method: request.method, host, port, carries });
  response.once("close", () => connection.isDraining() || connection.end());
  const { socket, forwarder } = await connection.open({ protocol: "http", names });
  return {
    forwarder,
    address: connection.address,
    options: { createConnection: () => socket },
    connection: () => connection,
  };
}

/** Judges one request, and sends it on. */
export async function forward(
  client: Client,
  request: IncomingMessage,
  response: ServerResponse,
  upgrade?: string,
): Promise<void> {
  function answer({ status, headers, body }: Answer): void {
    if (client.isHalted() || response.writableEnded) return;
    if (response.headersSent) response.destroy();
    // A server's reason phrase that Node has refused stays on the response unless it is replaced.
    else response.writeHead(status, STATUS_CODES[status], headers).end(body);
    request.unpipe().resume();
  }
  const { origin, interception, claim } = client;
  const { url = "", method = "" } = request;
  const resource = origin ? resourceAt(origin, url) : readResource(url);
  if (!resource) return answer(answerOf(400, "sandbox-audit: a request to a proxy needs a whole http URL."));

  try {
    interception?.noticePlaceholders(claim, resource, [url, ...request.rawHeaders].join("\n"));
    const way = await openWay(client, request, response, resource, upgrade);
    const given = requestHeaders(request, resource, way, upgrade);
    const { headers = given, masking } =
      (await interception?.admit(claim, { ...resource, method, headers: given, address: way.address })) ?? {};
    if (client.isHalted()) return;
    const fail = (error: unknown): void =>
      answer(answerTo(error instanceof Refusal ? error : way.connection().failure(error)));

    const outgoing = sendRequest({
      ...way.options,
      method,
      path: way.forwarder ? `http://${resource.authority}${resource.path}` : resource.path,
      headers,
      maxHeaderSize: MAX_SNIFFED_BYTES,
    });
    let isFramed = false;
    outgoing.on("error", (error) => {
      // The server closed an idle connection just then. A client that sees the same tries again.
      if (outgoing.reusedSocket && !response.headersSent) client.socket.destroy();
      // A reply that is framed says itself whether it was cut off. Any other would seem to end cleanly.
      else if (!isFramed) fail(error);
    });
    outgoing.once("response", (reply) => {
      isFramed = reply.complete || FRAMING.some((name) => name in reply.headers);
      try {
        passReply(reply.on("error", fail), response, way, masking);
      } catch (error) {
        fail(error);
        outgoing.destroy();
      }
    });
    outgoing.once("upgrade", (reply, server, head) => {
      if (upgrade) return join(client.socket, server, way.connection(), reply, head, masking);
      fail(new Error("the server switched protocols unasked"));
      server.destroy();
    });
    request.pipe(outgoing);
    // A socket that was paused after a handshake stays so when a listener is added.
    outgoing.once("socket", (socket) => socket.resume());
  } catch (error) {
    answer(answerTo(error));
  }
}

function passReply(
  reply: IncomingMessage,
  response: ServerResponse,
  { forwarder }: Way,
  masking?: Masking,
): void {
  const { statusCode = 502, statusMessage = "" } = reply;
  if (forwarder && statusCode === PROXY_AUTHENTICATION_REQUIRED) {
    throw new Error("the upstream proxy did not accept the collector's credentials");
  }
  const decoders = masking && response.req.method !== "HEAD" ? decodersFor(reply) : [];
  const dropped = decoders.length > 0 ? ["content-encoding", "content-length"] : [];
  const mask = (text: string): string => masking?.inText(text) ?? text;
  response.sendDate = false;
  response.writeHead(
    statusCode,
    mask(statusMessage),
    endToEndHeaders(reply, "transfer-encoding", "trailer", ...dropped).map(mask),
  );
  // A stream of events may send nothing more for a long time.
  if (!("content-length" in reply.headers)) response.flushHeaders();
  // On a failure the pipeline destroys the response, which is all that can still be said.
  if (masking) pipeline([reply, ...decoders, masking.inBody(), response], () => undefined);
  else reply.pipe(response);
}

function join(
  client: Socket,
  server: Socket,
  connection: ProxyConnection,
  reply: IncomingMessage,
  head: Buffer,
  masking?: Masking,
): void {
  const headers = reply.rawHeaders.map((text) => masking?.inText(text) ?? text);
  client.write(formatHead("HTTP/1.1 101 Switching Protocols", headers));
  server.unshift(head);
  relayFromServer(server, client, connection, masking?.inFrames());
  relayToServer(client, server, connection);
}
