import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import * as net from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { decode, encode } from "dns-packet";
import { onTestFinished } from "vitest";
import { assertOnlyLoopback } from "./namespace";
import { selfSigned } from "./certificate";

/** Not 127.0.0.1, which NO_PROXY keeps from the proxy. */
export const SERVER = "127.0.0.2";
export const OTHER_SERVER = "127.0.0.3";
export const SEARCH_SUFFIX = "corp.test";
const NAME_SERVER = "127.0.0.53";

const FILES = {
  "/etc/hosts": `127.0.0.1 localhost
${SERVER} good.test twin.test bad.test sub.bad.test notgood.test good.test.evil.test xn--bcher-kva.test
${OTHER_SERVER} elsewhere.test
::1 six.test both.test
${SERVER} both.test
`,
  "/etc/resolv.conf": `nameserver ${NAME_SERVER}\nsearch ${SEARCH_SUFFIX}\noptions timeout:2 attempts:1\n`,
};

function sharesMountsWithInit() {
  try {
    return readlinkSync("/proc/1/ns/mnt") === readlinkSync("/proc/self/ns/mnt");
  } catch {
    // From a user namespace init cannot be seen, and the machine's mounts cannot be changed.
    return false;
  }
}

/** Puts the `.test` names above in place. Test files share a namespace, so they all get the same ones. */
export function useTestNames() {
  assertOnlyLoopback();
  if (sharesMountsWithInit())
    throw new Error("These tests need a mount namespace of their own. Use npm test.");
  for (const [path, text] of Object.entries(FILES)) {
    if (readFileSync(path, "utf8") === text) continue;
    const folder = mkdtempSync(join(tmpdir(), "sandbox-audit-names-"));
    writeFileSync(join(folder, "file"), text, { mode: 0o644 });
    execFileSync("mount", ["--bind", join(folder, "file"), path]);
  }
}

/** Listens until the test ends, and keeps count of what arrives. */
export async function listen<T extends net.Server>(server: T, host = SERVER) {
  const sockets: net.Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, host), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    server,
    sockets,
    port: (server.address() as net.AddressInfo).port,
    bytesRead: () => sockets.reduce((sum, socket) => sum + socket.bytesRead, 0),
  };
}

export const tcpServer = (serve: (socket: net.Socket) => void, host?: string) =>
  listen(net.createServer({ allowHalfOpen: true }, serve), host);

export const echoServer = (host?: string) => tcpServer((socket) => socket.pipe(socket), host);

function greeter() {
  const requests: { method?: string; url?: string; headers: http.IncomingHttpHeaders; body: string }[] = [];
  const serve: http.RequestListener = (request, response) => {
    let body = "";
    request.on("data", (chunk) => (body += chunk));
    request.on("end", () => {
      requests.push({ method: request.method, url: request.url, headers: request.headers, body });
      response.end("hello");
    });
  };
  return { requests, serve };
}

/** Answers every request with `hello`. */
export async function webServer(host?: string) {
  const { requests, serve } = greeter();
  return { requests, ...(await listen(http.createServer(serve), host)) };
}

export async function secureWebServer() {
  const { keyFile: key, certFile: cert } = selfSigned(
    "DNS:good.test,DNS:twin.test,DNS:bad.test,DNS:remote.test",
  );
  const { requests, serve } = greeter();
  const certificate = readFileSync(cert, "utf8");
  const server = https.createServer({ key: readFileSync(key), cert: certificate }, serve);
  return { requests, certificate, ...(await listen(server)) };
}

/** A company's proxy: it wants a password, and takes every name to SERVER. */
export async function upstreamProxy() {
  const asked: string[] = [];
  const admits = ({ method, url, headers }: http.IncomingMessage) => {
    asked.push(`${method} ${url}`);
    return headers["proxy-authorization"] === `Basic ${btoa("ada:p@ss-word")}`;
  };
  const server = http.createServer((request, response) => {
    if (!admits(request)) return void response.writeHead(407, { "Proxy-Authenticate": "Basic" }).end();
    response.end("hello from upstream");
  });
  server.on("connect", (request, socket) => {
    if (!admits(request)) return void socket.end("HTTP/1.1 407 Who are you\r\n\r\n");
    const target = net.connect(Number(request.url!.split(":").at(-1)), SERVER, () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(target).pipe(socket);
    });
    target.on("error", () => socket.destroy());
  });
  const { port } = await listen(server, OTHER_SERVER);
  return { asked, port, url: `http://ada:p%40ss-word@${OTHER_SERVER}:${port}` };
}

/** The machine's name server. It has a fixed port, so only one test file may start it. */
export async function nameServer(records: { name: string; type: string; data: unknown }[] = []) {
  const socket = createSocket("udp4");
  const seen: { names: string[]; bytes: Buffer[] } = { names: [], bytes: [] };
  socket.on("message", (bytes, { address, port }) => {
    const { id, questions } = decode(bytes);
    const { name, type } = questions![0];
    seen.names.push(name);
    seen.bytes.push(bytes);
    const known = records.filter((record) => record.name === name);
    const answers: any = known.filter((record) => record.type === type);
    const flags = 0x180 | (known.length > 0 ? 0 : 3);
    socket.send(encode({ type: "response", id, flags, questions, answers }), port, address);
  });
  await once(socket.bind(53, NAME_SERVER), "listening");
  onTestFinished(() => new Promise<void>((resolve) => socket.close(resolve)));
  return seen;
}
