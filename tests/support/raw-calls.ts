import { syscallNumber } from "@/collectors/linux/architecture";
import { SYSCALL_NUMBERS } from "@/collectors/linux/syscall-numbers";

const numbers = Object.fromEntries(
  Object.keys(SYSCALL_NUMBERS).map((name: any) => [name, syscallNumber(name) ?? -1]),
);

/** Python in which `call("name", ...)` makes a system call and `tried(f)` runs a function. Both give "ok" or the errno's name. */
export const RAW_CALLS = `
import ctypes, errno, fcntl, os, signal, socket, struct, sys
libc = ctypes.CDLL(None, use_errno=True)
def raw(name, *args):
    number = ${JSON.stringify(numbers)}.get(name, name)
    return libc.syscall(*[ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *args, *[0] * (6 - len(args)))])
def call(name, *args): return "ok" if raw(name, *args) >= 0 else errno.errorcode[ctypes.get_errno()]
def tried(action):
    try: action(); return "ok"
    except OSError as error: return errno.errorcode[error.errno]
def own_filter(flags, verdict):
    code = ctypes.create_string_buffer(struct.pack("HBBI" * 4, 0x20, 0, 0, 0, 0x15, 0, 1, ${numbers.openat}, 6, 0, 0, verdict, 6, 0, 0, 0x7fff0000))
    return call("seccomp", 1, flags, struct.pack("HP", 4, ctypes.addressof(code)))
`;
