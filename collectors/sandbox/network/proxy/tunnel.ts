import type { Socket } from "node:net";
import { readMessage } from "@/lib/node/net/read-message";
import { answerTo, formatAnswer, hangUp, type Client } from "./client";
import { readGreeting, type Greeting } from "./sniff-host";
import { Refusal, type Passage, type Request } from "./proxy-connection";
import { socksReply } from "@/lib/node/net/socks";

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
  // A socket that is shutting down cannot be reset.
  if (socket.writableEnded || socket.destroyed) socket.destroy();
  else socket.resetAndDestroy();
}

/** Passes on the server's bytes and its end, until the returned function is called. */
export function relayFromServer(server: Socket, client: Socket, passage: Passage): () => void {
  function onClose(): void {
    passage.end();
    // A clean end would pass a cut-off download for a whole one.
    if (server.readableEnded) client.unpipe(server).resume().destroySoon();
    else reset(client);
  }
  server.once("close", onClose).pipe(client);
  return () => void server.off("close", onClose).unpipe(client);
}

/** Passes on the client's bytes and its end. What it sent before it closed still reaches the server. */
export function relayToServer(client: Socket, server: Socket, passage: Passage): void {
  passage.isDraining = () => client.readableEnded && server.readableEnded;
  client.pipe(server);
}

/** Carries any protocol to the target, once the client's first bytes are seen to ask for no other. */
export async function tunnel(
  client: Client,
  request: Omit<Request, "carries"> & { via: keyof typeof REPLIES },
): Promise<void> {
  const { socket } = client;
  const replies: Replies = REPLIES[request.via];
  let passage: Passage;
  let server: Socket;
  try {
    passage = client.begin({ ...request, carries: "bytes" });
    server = (await passage.open()).socket;
  } catch (error) {
    const reply = replies.refusal(error);
    if (reply) hangUp(client, reply);
    else if (!client.isHalted()) reset(socket);
    return;
  }
  if (client.isHalted()) return;
  socket.write(replies.open);
  // The server may be the one to speak first.
  const stopRelaying = relayFromServer(server, socket, passage);

  const greeting = await readMessage<Greeting>(socket, (bytes) => {
    const found = readGreeting(bytes);
    return found && [found, 0];
  }).catch(() => undefined);
  if (!greeting) return void server.end();
  if (server.destroyed) return void socket.resume();
  try {
    passage.check(greeting);
    if (!client.isHalted()) relayToServer(socket, server, passage);
  } catch (error) {
    stopRelaying();
    passage.end();
    hangUp(client, greeting.protocol === "tls" ? TLS_DENIAL : formatAnswer(answerTo(error)));
  }
}
