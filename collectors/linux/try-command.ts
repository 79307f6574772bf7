import { readFileSync } from "node:fs";
import { ERRNO } from "./constants";
import { close, ownDescriptorPath } from "./files";
import { syscall } from "./libc";
import { makeMemoryFile, spawn } from "./spawn";

/**
 * Starts a brief command. The returned function waits for it, and gives what it printed if it failed.
 * `child_process` would fork the whole collector, which costs more than the command does.
 */
export function tryCommand(argv: readonly string[]): () => string | undefined {
  const output = makeMemoryFile("output");
  const pid = spawn(argv, [], [output, output, output]);
  return () => {
    const status = Buffer.alloc(4);
    while (syscall("wait4", pid, status, 0, null) === -ERRNO.EINTR);
    const complaint =
      status.readInt32LE() === 0 ? undefined : readFileSync(ownDescriptorPath(output), "utf8");
    close(output);
    return complaint;
  };
}
