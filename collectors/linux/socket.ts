import { cString } from "./byte-strings";
import { AF_INET, ERRNO, F_GETFL, F_SETFL, O_CLOEXEC, O_NONBLOCK, SOL_SOCKET } from "./constants";
import { close } from "./files";
import { addressOf, must, syscall, words } from "./libc";
import { MAX_ADDRESS_BYTES } from "./socket-address";

const PIDFD_THREAD = 0o200;
const SO_TYPE = 3;
const SO_SNDTIMEO = 21;
const SO_BINDTODEVICE = 25;
const SO_DOMAIN = 39;

/** A copy, in this process, of a descriptor of another. Else minus the errno. */
export function borrowDescriptor(tid: number, pid: number, descriptor: number): number {
  // Before Linux 6.9 only a whole process can be named.
  let handle = syscall("pidfd_open", tid, PIDFD_THREAD);
  if (handle === -ERRNO.EINVAL) handle = syscall("pidfd_open", pid, 0);
  if (handle < 0) return handle;
  const copy = syscall("pidfd_getfd", handle, descriptor, 0);
  close(handle);
  return copy;
}

/** A socket on a free port of 127.0.0.1. With a `backlog` it listens. */
export function bindLoopback(type: number, backlog?: number): { descriptor: number; port: number } {
  const socket = new Socket(must("socket", AF_INET, type | O_CLOEXEC, 0));
  const address = Buffer.alloc(16, Buffer.of(AF_INET, 0, 0, 0, 127, 0, 0, 1)).fill(0, 8);
  must("bind", socket.descriptor, address, address.length);
  if (backlog) must("listen", socket.descriptor, backlog);
  return { descriptor: socket.descriptor, port: socket.localAddress.readUInt16BE(2) };
}

/** A socket held by descriptor. Its calls give their result, or minus the errno. */
export class Socket {
  constructor(readonly descriptor: number) {}

  get family(): number {
    return this.option(SO_DOMAIN, 4)?.readInt32LE() ?? -ERRNO.ENOTSOCK;
  }

  get type(): number {
    return this.option(SO_TYPE, 4)?.readInt32LE() ?? -ERRNO.ENOTSOCK;
  }

  get isBlocking(): boolean {
    return (syscall("fcntl", this.descriptor, F_GETFL) & O_NONBLOCK) === 0;
  }

  /** How long a blocking connect or send may take. */
  get sendTimeoutMs(): number {
    const time = this.option(SO_SNDTIMEO, 16);
    const milliseconds = time
      ? Number(time.readBigInt64LE(0)) * 1e3 + Number(time.readBigInt64LE(8)) / 1e3
      : 0;
    return milliseconds || Infinity;
  }

  get localAddress(): Buffer {
    const address = Buffer.alloc(MAX_ADDRESS_BYTES);
    const length = words(address.length);
    syscall("getsockname", this.descriptor, address, length);
    return address.subarray(0, length.readUInt32LE());
  }

  connectWithoutBlocking(address: Buffer): number {
    const flags = syscall("fcntl", this.descriptor, F_GETFL);
    syscall("fcntl", this.descriptor, F_SETFL, flags | O_NONBLOCK);
    const result = syscall("connect", this.descriptor, address, address.length);
    syscall("fcntl", this.descriptor, F_SETFL, flags);
    return result;
  }

  bind(address: Buffer): number {
    return syscall("bind", this.descriptor, address, address.length);
  }

  listen(backlog: number): number {
    return syscall("listen", this.descriptor, backlog);
  }

  /** Binds the socket to the loopback device. Undoing that needs CAP_NET_RAW, which the job lacks. */
  keepToLoopback(): boolean {
    const device = cString("lo");
    if (this.option(SO_BINDTODEVICE, 16)?.subarray(0, device.length).equals(device)) return true;
    return syscall("setsockopt", this.descriptor, SOL_SOCKET, SO_BINDTODEVICE, device, device.length) === 0;
  }

  send(data: Buffer, address: Buffer | undefined, control: Buffer, flags: number): number {
    // One buffer holds the header and all that it points to, so none of it can be collected early.
    const headerSize = 72;
    const name = address ?? Buffer.alloc(0);
    const message = Buffer.alloc(headerSize + control.length + name.length + data.length);
    const controlAt = addressOf(message) + BigInt(headerSize);
    const nameAt = controlAt + BigInt(control.length);
    const range = words(nameAt + BigInt(name.length), data.length);
    const rangeAt = controlAt - BigInt(range.length);
    const header = words(address ? nameAt : 0, name.length, rangeAt, 1, controlAt, control.length, 0);
    let offset = 0;
    for (const part of [header, range, control, name, data]) offset += part.copy(message, offset);
    return syscall("sendmsg", this.descriptor, message, flags);
  }

  close(): void {
    close(this.descriptor);
  }

  private option(name: number, size: number): Buffer | undefined {
    const value = Buffer.alloc(size);
    return syscall("getsockopt", this.descriptor, SOL_SOCKET, name, value, words(size)) < 0
      ? undefined
      : value;
  }
}
