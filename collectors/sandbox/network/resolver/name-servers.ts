import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { getServers } from "node:dns/promises";
import { once } from "node:events";
import { connect, isIP } from "node:net";
import { encode, RECURSION_DESIRED, type DecodedPacket, type RecordType } from "dns-packet";
import { readMessage } from "@/lib/node/net/read-message";
import { readAuthority, type Target } from "@/lib/node/net/targets";
import { framed, parseFrame, tryDecode } from "./wire";

const DNS_PORT = 53;
const TIMEOUT_MS = 2000;

async function overUdp(query: Buffer, { host, port }: Target): Promise<Buffer> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const socket = createSocket(isIP(host) === 6 ? "udp6" : "udp4").unref();
  try {
    socket.connect(port, host);
    await once(socket, "connect", { signal });
    socket.send(query);
    const [reply] = await once(socket, "message", { signal });
    return reply as Buffer;
  } finally {
    socket.on("error", () => undefined).close();
  }
}

async function overTcp(query: Buffer, { host, port }: Target): Promise<Buffer> {
  const socket = connect({ host, port, signal: AbortSignal.timeout(TIMEOUT_MS) }).unref();
  socket.on("error", () => socket.destroy()).write(framed(query));
  return readMessage(socket, parseFrame).finally(() => socket.destroy());
}

/** Asks this machine's name servers in turn. The query is made afresh, so only a name and a type get out. */
export async function askNameServers(name: string, type: RecordType): Promise<DecodedPacket | undefined> {
  const id = randomInt(0x10000);
  const query = encode({ type: "query", id, flags: RECURSION_DESIRED, questions: [{ name, type }] });
  for (const text of getServers()) {
    const server = isIP(text) ? { host: text, port: DNS_PORT } : readAuthority(text, DNS_PORT);
    if (!server) continue;
    const ask = (send: typeof overUdp): Promise<DecodedPacket | undefined> =>
      send(query, server).then(tryDecode, () => undefined);
    let reply = await ask(overUdp);
    if (reply?.flag_tc) reply = await ask(overTcp);
    if (reply?.id === id) return reply;
  }
  return undefined;
}
