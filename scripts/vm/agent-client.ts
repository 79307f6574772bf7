import { randomUUID } from "node:crypto";
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";

export interface Ended {
  status: number;
  stdout: string;
  stderr: string;
}

export const quote = (...words: string[]): string =>
  words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

/** Runs scripts for sh in the guest, through agent.py. */
export class AgentClient {
  private readonly socket: Socket;
  private readonly awaited = new Map<string, (ended: Ended) => void>();

  constructor(path: string) {
    this.socket = connect(path);
    createInterface(this.socket).on("line", (line) => {
      const { id, ...ended } = JSON.parse(line) as Ended & { id: string };
      this.awaited.get(id)?.(ended);
    });
  }

  readonly inGuest = (user: string, script: string): Promise<Ended> => {
    const id = randomUUID();
    this.socket.write(`${JSON.stringify({ id, user, script })}\n`);
    return new Promise((resolve) => this.awaited.set(id, resolve));
  };

  /** Gives what the script printed, and throws if any line of it fails. */
  readonly asRoot = async (script: string): Promise<string> => {
    const { status, stdout, stderr } = await this.inGuest("root", `set -e\n${script}`);
    if (status !== 0) throw new Error(`Status ${status}: ${stdout}${stderr}`);
    return stdout.trim();
  };

  /** The same for a script that takes longer than the agent waits. */
  readonly asRootSlowly = async (script: string): Promise<string> => {
    const log = `/var/tmp/slow-${randomUUID()}`;
    await this.asRoot(`(set +e; sh -ec ${quote(script)}; echo $? >${log}.status) >${log} 2>&1 &`);
    let status = "";
    while (
      !(status = await this.asRoot(
        `timeout 60 sh -c 'until [ -s ${log}.status ]; do sleep 3; done; cat ${log}.status' || true`,
      ))
    );
    const printed = await this.asRoot(`cat ${log}`);
    if (status !== "0") throw new Error(printed.slice(-6000));
    return printed;
  };

  close(): void {
    this.socket.destroy();
  }
}
