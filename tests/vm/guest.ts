import { randomUUID } from "node:crypto";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe } from "vitest";

export const USERS = ["root", "ordinary"] as const;
export type User = (typeof USERS)[number];
export const DECOY = "decoy-key-material";

export interface Ended {
  status: number;
  stdout: string;
  stderr: string;
}

if (!process.env.GUEST_SOCKET) throw new Error("These tests need the guest that `npm run test:vm` boots.");
const agent = connect(process.env.GUEST_SOCKET);
const awaited = new Map<string, (ended: Ended) => void>();
createInterface(agent).on("line", (line) => {
  const { id, ...ended } = JSON.parse(line);
  awaited.get(id)?.(ended);
});
afterAll(() => void agent.destroy());

/** Runs a script for sh in the guest. */
export function inGuest(user: User, script: string) {
  const id = randomUUID();
  agent.write(`${JSON.stringify({ id, user, script })}\n`);
  return new Promise<Ended>((resolve) => awaited.set(id, resolve));
}

/** Gives what the script printed, and throws if any line of it fails. */
export async function asRoot(script: string) {
  const { status, stdout, stderr } = await inGuest("root", `set -e\n${script}`);
  if (status !== 0) throw new Error(`Status ${status}: ${stdout}${stderr}`);
  return stdout.trim();
}

/** For a script that takes longer than the agent waits. Gives what it printed. */
export async function asRootSlowly(script: string) {
  const unit = `slow-${randomUUID()}`;
  const logged = `exec >/var/tmp/${unit} 2>&1; ${script}`;
  await asRoot(
    `systemd-run --quiet --unit ${unit} --setenv=HOME=/root --remain-after-exit sh -ec ${quote(logged)}`,
  );
  const property = (name: string) => asRoot(`systemctl show --value -p ${name} ${unit}`);
  while ((await property("SubState")) === "running") await sleep(15_000);
  const printed = await asRoot(`cat /var/tmp/${unit}`);
  if ((await property("Result")) !== "success") throw new Error(printed.slice(-6000));
  return printed;
}

export const startDocker = () => asRoot("touch /run/docker-wanted; systemctl start containerd docker");

export const quote = (...words: string[]) =>
  words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
export const python = (code: string) => ["python3", "-S", "-c", code];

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
