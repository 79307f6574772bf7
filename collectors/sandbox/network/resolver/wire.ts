import { decode, encode, type DecodedPacket, type Packet } from "dns-packet";
import type { Parser } from "@/lib/node/net/read-message";
import { orUndefined } from "@/lib/node/system/errors";

export const RESPONSE_CODE = { ok: 0, malformed: 1, failure: 2, noSuchName: 3, notImplemented: 4 };
export const RESPONSE_CODE_MASK = 0xf;
export const OPCODE_MASK = 0x7800;
const LENGTH_BYTES = 2;

export function tryDecode(bytes: Buffer): DecodedPacket | undefined {
  return orUndefined(() => decode(bytes));
}

/** Undefined when the packet holds something that cannot be written back. */
export function tryEncode(packet: Packet): Buffer | undefined {
  return orUndefined(() => encode(packet));
}

/** Over TCP each message is preceded by its length. */
export function framed(message: Buffer): Buffer {
  return Buffer.concat([Buffer.of(message.length >> 8, message.length & 0xff), message]);
}

export const parseFrame: Parser<Buffer> = (bytes) => {
  const end = bytes.length < LENGTH_BYTES ? Infinity : LENGTH_BYTES + bytes.readUInt16BE();
  return bytes.length < end ? undefined : [bytes.subarray(LENGTH_BYTES, end), end];
};
