const RECORD = { first: 20, handshake: 22, last: 24, headerBytes: 5 };
const MAJOR_VERSION = 3;
const CLIENT_HELLO = 1;
const SERVER_NAME_EXTENSION = 0;
const MESSAGE_HEADER_BYTES = 4;
const VERSION_AND_RANDOM_BYTES = 34;

/** Reads TLS's fields in turn, and throws at one that runs past the end. */
class Fields {
  constructor(private bytes: Buffer) {}

  get isEmpty(): boolean {
    return this.bytes.length === 0;
  }

  take(length: number): Buffer {
    if (length > this.bytes.length) throw new RangeError("A TLS field runs past the end of its message.");
    const taken = this.bytes.subarray(0, length);
    this.bytes = this.bytes.subarray(length);
    return taken;
  }

  number(width: number): number {
    return this.take(width).readUIntBE(0, width);
  }

  /** A field that is preceded by its length. */
  vector(width: number): Buffer {
    return this.take(this.number(width));
  }
}

/** Undefined while there are too few bytes to tell. */
export function isTls(bytes: Buffer): boolean | undefined {
  const [type = 0, major, , , , message, lengthHighByte] = bytes;
  if (type < RECORD.first || type > RECORD.last) return false;
  if (major === undefined) return undefined;
  if (major === MAJOR_VERSION) return true;
  // Some servers ignore the version of the first record.
  if (type !== RECORD.handshake) return false;
  return lengthHighByte === undefined ? undefined : message === CLIENT_HELLO && lengthHighByte === 0;
}

/** The first handshake message, put together from as many records as it is spread over. */
function firstMessage(bytes: Buffer): Buffer | undefined {
  const message = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at + RECORD.headerBytes <= bytes.length;) {
    if (bytes[at] !== RECORD.handshake) throw new RangeError("Another record came before the ClientHello.");
    const start = at + RECORD.headerBytes;
    at = start + bytes.readUInt16BE(start - 2);
    length += bytes.subarray(start, at).copy(message, length);
    if (length >= MESSAGE_HEADER_BYTES && length >= MESSAGE_HEADER_BYTES + message.readUIntBE(1, 3)) {
      return message.subarray(0, length);
    }
  }
  return undefined;
}

/** Every server name in a ClientHello. Undefined until it is complete; throws when it is malformed. */
export function serverNames(bytes: Buffer): string[] | undefined {
  const whole = firstMessage(bytes);
  if (!whole) return undefined;
  const message = new Fields(whole);
  if (message.number(1) !== CLIENT_HELLO) throw new RangeError("The first message is no ClientHello.");
  const hello = new Fields(message.vector(3));
  hello.take(VERSION_AND_RANDOM_BYTES);
  // The session id, the cipher suites and the compression methods.
  for (const width of [1, 2, 1]) hello.vector(width);

  const names: string[] = [];
  const extensions = new Fields(hello.isEmpty ? Buffer.alloc(0) : hello.vector(2));
  while (!extensions.isEmpty) {
    const type = extensions.number(2);
    const data = extensions.vector(2);
    if (type !== SERVER_NAME_EXTENSION) continue;
    const list = new Fields(new Fields(data).vector(2));
    while (!list.isEmpty) {
      list.number(1);
      names.push(list.vector(2).toString());
    }
  }
  return names;
}
