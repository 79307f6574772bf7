import { Duplex } from "node:stream";
import { connect } from "node:tls";

/** What a real TLS client sends first. */
export function clientHello(servername?: string) {
  return new Promise<Buffer>((resolve) => {
    const socket = new Duplex({ read() {}, write: (bytes) => resolve(bytes) });
    connect({ socket, servername }).on("error", () => {});
  });
}

/** The same message, spread over records of this size. */
export function inRecordsOf(size: number, hello: Buffer) {
  const records: Buffer[] = [];
  for (let at = 5; at < hello.length; at += size) {
    const part = hello.subarray(at, at + size);
    records.push(Buffer.of(22, 3, 1, part.length >> 8, part.length & 255), part);
  }
  return Buffer.concat(records);
}
