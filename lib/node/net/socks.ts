import type { Socket } from "node:net";
import ipaddr from "ipaddr.js";
import { readBytes } from "./read-message";
import { isAddress, readHost, type Target } from "./targets";
import type { Upstream } from "./upstream";

// RFC 1928, and RFC 1929 for passwords.
export const SOCKS_VERSION = 5;
const PASSWORD_VERSION = 1;
const CONNECT = 1;
const METHOD = { none: 0, password: 2, unacceptable: 0xff };
const ADDRESS_TYPE = { ipv4: 1, name: 3, ipv6: 4 };
const REPLY = { open: 0, denied: 2, failed: 4, unsupported: 7 };

export function socksReply(outcome: keyof typeof REPLY): Buffer {
  return Buffer.of(SOCKS_VERSION, REPLY[outcome], 0, ADDRESS_TYPE.ipv4, 0, 0, 0, 0, 0, 0);
}

const readByte = async (socket: Socket): Promise<number> => (await readBytes(socket, 1)).readUInt8();
const readCounted = async (socket: Socket): Promise<Buffer> => readBytes(socket, await readByte(socket));
const counted = (text: string): number[] => [Buffer.byteLength(text), ...Buffer.from(text)];

/** A request and its reply have the same shape. `code` is the command of one and the outcome of the other. */
async function readAddressed(socket: Socket): Promise<{ code: number | undefined; target: Target }> {
  const [version, code, , type] = await readBytes(socket, 4);
  if (version !== SOCKS_VERSION || !Object.values(ADDRESS_TYPE).includes(type ?? 0)) {
    throw new Error("a SOCKS5 message was malformed");
  }
  const host =
    type === ADDRESS_TYPE.name
      ? await readCounted(socket)
      : ipaddr.fromByteArray([...(await readBytes(socket, type === ADDRESS_TYPE.ipv4 ? 4 : 16))]);
  const port = (await readBytes(socket, 2)).readUInt16BE();
  return { code, target: { host: readHost(host.toString()), port } };
}

/** The server's side, up to the reply. Undefined when the client was turned away. */
export async function readSocksRequest(client: Socket): Promise<Target | undefined> {
  await readByte(client);
  if (!(await readCounted(client)).includes(METHOD.none)) {
    client.end(Buffer.of(SOCKS_VERSION, METHOD.unacceptable)).resume();
    return undefined;
  }
  client.write(Buffer.of(SOCKS_VERSION, METHOD.none));
  const { code, target } = await readAddressed(client);
  if (code === CONNECT) return target;
  client.end(socksReply("unsupported")).resume();
  return undefined;
}

/** The client's side, towards an upstream proxy. */
export async function requestSocksTunnel(
  socket: Socket,
  { credentials }: Upstream,
  { host, port }: Target,
): Promise<void> {
  const methods = credentials ? [METHOD.none, METHOD.password] : [METHOD.none];
  socket.write(Buffer.of(SOCKS_VERSION, methods.length, ...methods));
  const [, method] = await readBytes(socket, 2);
  let admitted = method === METHOD.none;
  if (method === METHOD.password && credentials) {
    socket.write(Buffer.of(PASSWORD_VERSION, ...counted(credentials.user), ...counted(credentials.password)));
    admitted = (await readBytes(socket, 2))[1] === 0;
  }
  if (!admitted) throw new Error("the upstream proxy did not accept the collector's credentials");

  const address = isAddress(host) ? ipaddr.parse(host) : undefined;
  const destination = address
    ? [ADDRESS_TYPE[address.kind()], ...address.toByteArray()]
    : [ADDRESS_TYPE.name, ...counted(host)];
  socket.write(Buffer.of(SOCKS_VERSION, CONNECT, 0, ...destination, port >> 8, port & 0xff));
  const { code } = await readAddressed(socket);
  if (code !== REPLY.open) throw new Error(`the upstream proxy answered with SOCKS error ${code}`);
}
