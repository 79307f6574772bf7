import { spawn } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "@/lib/node/system/errors";
import { seedEmptyDatabase } from "@/tests/support/empty-database";
import { ROOT } from "../bootstrap.js";
import type { Image } from "./image";
import { makeDisk, TOOL_PATH } from "./tools";

const BOOT_PATIENCE_MS = 300_000;
/** The agent writes it to the console. */
const READY = "test agent ready";
const SHIPPED = [
  ...["package.json", "deploy", "dist", "drizzle", "examples", "python"],
  ...["koffi", "@koromix", "@electric-sql"].map((name) => `node_modules/${name}`),
];

export const emulated = (memoryMb = 1536): string[] => [
  ...["-accel", "tcg", "-smp", "1", "-m", String(memoryMb)],
  ...["-nic", "none", "-display", "none", "-no-reboot"],
];

export interface GuestOptions {
  memoryMb?: number;
  addToPayload?: (folder: string) => void;
}

const escaped = (path: string): string => path.replaceAll(",", ",,");

export function driveOf(file: string, { keepsWrites = false } = {}): string {
  return `file=${escaped(file)},format=raw,if=virtio,snapshot=${keepsWrites ? "off" : "on"}`;
}

/** What the guest finds in /opt. */
export async function makePayload(work: string, addTo?: (folder: string) => void): Promise<string> {
  const [folder, disk] = [join(work, "payload"), join(work, "payload.ext4")];
  const filter = (path: string): boolean => !/\/koffi\/(vendor|doc)$/.test(path);
  for (const part of SHIPPED) {
    cpSync(join(ROOT, part), join(folder, "sandbox-audit", part), { recursive: true, filter });
  }
  // Making one takes minutes on an emulated CPU.
  await seedEmptyDatabase(join(folder, "empty-console"));
  cpSync(process.execPath, join(folder, "node"));
  cpSync(join(ROOT, "scripts/vm/agent.py"), join(folder, "agent.py"));
  addTo?.(folder);
  makeDisk(folder, disk);
  return disk;
}

/** Boots a guest with no network, which ends with this process. Gives the socket of its agent. */
export async function boot(
  { disk, kernel, initrd }: Image,
  work: string,
  guest: GuestOptions,
): Promise<string> {
  const payload = await makePayload(work, guest.addToPayload);
  const [socket, log] = [join(work, "agent.sock"), join(work, "console.log")];
  const options = [
    emulated(guest.memoryMb),
    [
      "-kernel",
      kernel,
      "-initrd",
      initrd,
      "-append",
      "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off",
    ],
    ["-drive", driveOf(disk), "-drive", driveOf(payload), "-serial", `file:${log}`],
    ["-chardev", `socket,id=agent,path=${escaped(socket)},server=on,wait=off`],
    ["-device", "virtio-serial", "-device", "virtserialport,chardev=agent,name=agent"],
  ];
  const qemu = spawn("qemu-system-x86_64", options.flat(), {
    env: { ...process.env, PATH: TOOL_PATH },
    stdio: ["ignore", "inherit", "inherit"],
  });
  process.on("exit", () => qemu.kill("SIGKILL"));

  const printed = (): string => (existsSync(log) ? readFileSync(log, "utf8") : "");
  const deadline = Date.now() + BOOT_PATIENCE_MS;
  while (!printed().includes(READY)) {
    if (qemu.exitCode !== null || qemu.signalCode !== null || Date.now() > deadline) {
      throw new UserError(`The guest did not boot. Its console ended with:\n${printed().slice(-4000)}`);
    }
    await sleep(250);
  }
  return socket;
}
