import type { Socket } from "node:net";

/** Gives what it found and how many bytes that used up, or undefined while it needs more. */
export type Parser<T> = (bytes: Buffer) => [value: T, used: number] | undefined;

/**
 * Reads until the parser is satisfied, and leaves the socket paused with the unused bytes put back.
 * The parser must give up at some length, since nothing else bounds what is held.
 */
export function readMessage<T>(socket: Socket, parse: Parser<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    let bytes: Buffer = Buffer.alloc(0);
    const stop = (): Socket => socket.pause().off("data", onData).off("end", onEnd).off("close", onEnd);
    function onEnd(): void {
      stop();
      reject(new Error("the connection was closed"));
    }
    function onData(chunk: Buffer): void {
      bytes = bytes.length > 0 ? Buffer.concat([bytes, chunk]) : chunk;
      try {
        const parsed = parse(bytes);
        if (!parsed) return;
        stop();
        // Now, not after an await: by then the stream may have ended.
        if (parsed[1] < bytes.length) socket.unshift(bytes.subarray(parsed[1]));
        resolve(parsed[0]);
      } catch (error) {
        stop();
        reject(error);
      }
    }
    if (socket.destroyed || socket.readableEnded) onEnd();
    else socket.on("data", onData).on("end", onEnd).on("close", onEnd).resume();
  });
}

export function readBytes(socket: Socket, length: number): Promise<Buffer> {
  if (length === 0) return Promise.resolve(Buffer.alloc(0));
  return readMessage(socket, (bytes) =>
    bytes.length < length ? undefined : [bytes.subarray(0, length), length],
  );
}
