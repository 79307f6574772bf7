import type { Socket } from "node:net";
import type { Transform } from "node:stream";
import { readMessage } from "@/lib/node/net/read-message";
import { socksReply } from "@/lib/node/net/socks";
import { Refusal } from "../refusal";
import { answerTo, formatAnswer, hangUp, type Client } from "./client";
import { chosenAddress, intercept, targetInside } from "./intercept";
import type { ProxyConnection, Request } from "./proxy-connection";
import { sniffHost, type SniffedHost } from "./sniff-host";

/** A fatal `access_denied` alert. */
const TLS_DENIAL = Buffer.of(21, 3, 3, 0, 2, 2, 49);

interface Replies {
  open: Buffer;
  /** Undefined resets the connection, where there is no protocol to answer in. */
  refusal(error: unknown): Buffer | undefined;
}

const REPLIES = {
  connect: {
    open: Buffer.from("HTTP/1.1 200 Connection established\r\n\r\n"),
    refusal: (error) => formatAnswer(answerTo(error)),
  },
  socks5: {
    open: socksReply("open"),
    refusal: (error) => socksReply(error instanceof Refusal ? error.outcome : "failed"),
  },
  redirect: { open: Buffer.alloc(0), refusal: () => undefined },
} satisfies Record<string, Replies>;

function reset(socket: Socket): void {
  // Neither TLS nor a socket that is shutting down can be reset.
  if (socket.writableEnded || socket.destroyed || "encrypted" in socket) socket.destroy();
  else socket.resetAndDestroy();
}

/** Passes on the server's bytes and its end, until the returned function is called. */
export function relayFromServer(
  server: Socket,
  client: Socket,
  connection: ProxyConnection,
  through?: Transform,
): () => void {
  function onClose(): void {
    connection.end();
    // A clean end would pass a cut-off download for a whole one.
    if (!server.readableEnded) return reset(client);
    client.unpipe(server).resume();
    if (!through) client.destroySoon();
  }
  server.once("close", onClose);
  (through ? server.pipe(through) : server).pipe(client);
  return () => void server.off("close", onClose).unpipe(client);
}

/** Passes on the client's bytes and its end. What it sent before it closed still reaches the server. */
export function relayToServer(client: Socket, server: Socket, connection: ProxyConnection): void {
  connection.isDraining = () => client.readableEnded && server.readableEnded;
  client.pipe(server);
}

/** Carries any protocol to the target, once the client's first bytes are seen to ask for no other. */
export async function tunnel(
  client: Client,
  request: Omit<Request, "carries"> & { via: keyof typeof REPLIES },
): Promise<void> {
  const { socket } = client;
  const replies: Replies = REPLIES[request.via];
  let connection: ProxyConnection;
  let server: Socket;
  try {
    connection = client.begin({ ...request, carries: "bytes" });
    server = (await connection.open()).socket;
  } catch (error) {
    const reply = replies.refusal(error);
    if (reply) hangUp(client, reply);
    else if (!client.isHalted()) reset(socket);
    return;
  }
  if (client.isHalted()) return;
  socket.write(replies.open);
  // The server may be the one to speak first.
  const stopRelaying = relayFromServer(server, socket, connection);

  let firstBytes = Buffer.alloc(0) as Buffer;
  const sniffed = await readMessage<SniffedHost>(socket, (bytes) => {
    const found = sniffHost((firstBytes = bytes));
    return found && [found, 0];
  }).catch(() => undefined);
  if (!sniffed) return void server.end();
  if (server.destroyed) return void socket.resume();
  try {
    const { interception, claim } = client;
    const named = targetInside(claim, request, sniffed);
    const target = await interception?.takesOver(
      claim,
      named,
      chosenAddress(claim, request, named),
      sniffed.protocol,
    );
    if (!target && sniffed.protocol !== "tls")
      interception?.noticePlaceholders(claim, named, firstBytes.toString("latin1"));
    connection.check(sniffed);
    if (client.isHalted()) return;
    if (!interception || !target) return relayToServer(socket, server, connection);
    stopRelaying();
    const reopen = (): ProxyConnection => client.begin({ ...request, carries: "bytes" });
    await intercept(
      client,
      interception,
      { ...target, isSecure: sniffed.protocol === "tls" },
      { connection, server, reopen },
    );
  } catch (error) {
    stopRelaying();
    connection.end();
    hangUp(client, sniffed.protocol === "tls" ? TLS_DENIAL : formatAnswer(answerTo(error)));
  }
}
