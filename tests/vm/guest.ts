import { randomUUID } from "node:crypto";
import { afterAll, describe } from "vitest";
import { AgentClient, quote } from "@/scripts/vm/agent-client";

export const USERS = ["root", "ordinary"] as const;
export type User = (typeof USERS)[number];
export const DECOY = "decoy-key-material";

if (!process.env.GUEST_SOCKET) throw new Error("These tests need the guest that `npm run test:vm` boots.");
const agent = new AgentClient(process.env.GUEST_SOCKET);
afterAll(() => agent.close());

export const { inGuest, asRoot, asRootSlowly } = agent;
export { quote };

export const startDocker = () => asRoot("touch /run/docker-wanted; systemctl start containerd docker");

export const python = (code: string) => ["python3", "-S", "-c", code];

export const ADMIN_TOKEN = "a-token-for-this-guest-and-nothing-else";

/** Calls the API of a console in the guest. With a body it posts. */
export const apiAt = (url: string) => async (path: string, body?: object) => {
  const code = `import sys, urllib.request as web
request = web.Request(sys.argv[1], sys.argv[2].encode() or None, {"Authorization": "Bearer ${ADMIN_TOKEN}"})
print(web.urlopen(request).read().decode())`;
  return JSON.parse(await asRoot(quote(...python(code), url + path, body ? JSON.stringify(body) : "")));
};

export interface Setup {
  user: User;
  level?: string;
}

export function describeEachSetup(
  title: string,
  body: (setup: Setup) => void,
  levels = ["landlock", "bwrap"],
) {
  for (const level of levels) {
    for (const user of USERS) describe(`${title} (${user}, ${level})`, () => body({ user, level }));
  }
}

/** A decoy HOME with a key in it, and a scratch folder, in the guest. They go when it does. */
export async function makeGuestSandbox({ user, level }: Setup) {
  const root = `/var/tmp/test-${randomUUID()}`;
  const [key, auditLog, resultFile] = ["home/.ssh/id_ed25519", "events", "result"].map(
    (name) => `${root}/${name}`,
  );
  const made = await inGuest(user, `mkdir -p ${root}/home/.ssh ${root}/scratch && printf ${DECOY} >${key}`);
  if (made.status !== 0) throw new Error(`Set-up failed: ${made.stderr}`);

  const shell = (script: string) => inGuest(user, `export HOME=${root}/home; cd ${root}/scratch\n${script}`);
  const read = async (path: string) => (await shell(`cat ${quote(path)}`)).stdout;

  async function readEvents(): Promise<any[]> {
    const lines = (await read(auditLog)).split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  /** A string is a script for sh. `under` is shell text that goes before the collector's command. */
  async function run(command: string | string[], flags: string[] = [], under = "") {
    const job = typeof command === "string" ? ["sh", "-c", command] : command;
    const records = ["--offline", "--audit-log", auditLog, "--result", resultFile];
    const isolation = level ? ["--isolation", level] : [];
    const ended = await shell(
      `${under} sandbox-audit run ${quote(...records, ...isolation, ...flags, "--", ...job)}`,
    );
    const events = await readEvents();
    const result = JSON.parse(await read(resultFile));
    return {
      ...ended,
      events,
      result,
      limitsReached: events
        .filter(({ kind }) => kind === "resource_limit")
        .map((event) => event.path_or_addr),
      /** Those about limits. */
      limitGaps: result.degradations.map(({ id }: any) => id).filter((id: string) => id.endsWith("_limit")),
    };
  }

  return {
    root,
    key,
    auditLog,
    manager: user === "root" ? "--system" : "--user",
    shell,
    read,
    readEvents,
    run,
  };
}
