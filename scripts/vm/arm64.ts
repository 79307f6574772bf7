// Runs the collector's core tests in an emulated arm64 machine. The guest has no service manager: its first
// process runs Vitest, whose output comes back over the serial line.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { formatCommand } from "@/lib/text/command";
import { addTestCheckout } from "./checkout";
import { ensureDebian } from "./debian";
import { driveOf, emulated } from "./machine";
import { makeDisk, requireTools, runTool, TOOL_PATH } from "./tools";

/** Each test takes about a minute here, so of recording and signals only those that depend on the processor run. */
const CORE_TESTS = [
  ...["recording", "containment", "signals"].map((name) => `tests/collector/${name}.test.ts`),
  "--testNamePattern",
  "ways round the gate|brief reads|a grandchild|ordinary user.*(crosses a page|second thread|EINTR|FIFO|held call)",
];
const FINISHED = "vitest ended with status";

const EARLY_INIT = `#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
depmod; modprobe virtio_blk
until [ -e /dev/vdb ]; do sleep 1; done
mount -t ext4 /dev/vda /new; mkdir -p /new/opt; mount -t ext4 /dev/vdb /new/opt
exec switch_root /new /bin/sh /opt/init
`;

const RECIPE = {
  name: "arm64",
  /** Debian 13, for its Node 20. */
  suite: "trixie",
  architecture: "arm64" as const,
  packages: [
    ...["linux-image-cloud-arm64", "busybox-static", "nodejs", "python3", "bubblewrap"],
    ...["gcc", "libc6-dev", "procps", "git"],
  ],
  files: { init: EARLY_INIT },
};

/** The packages' own scripts never ran, so this does the little of their work that the tests need. */
const initFor = (args: string[]): string => `
export PATH=/usr/bin:/usr/sbin HOME=/root LANG=C.UTF-8 NO_COLOR=1
rm -df /proc; mkdir /proc; mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
mkdir -p /dev/pts /dev/shm; mount -t devpts -o ptmxmode=666 pts /dev/pts; mount -t tmpfs shm /dev/shm
ln -s /proc/self/fd /dev/fd; busybox ip link set lo up
cp /usr/share/base-passwd/passwd.master /etc/passwd; cp /usr/share/base-passwd/group.master /etc/group
echo 127.0.0.1 localhost >/etc/hosts; ldconfig
python3 -c 'import ctypes, errno, fcntl, signal, socket, struct, subprocess, threading'
uname -srm; cd /opt/checkout
# Through a pipe, because on a terminal Vitest redraws its progress all the time.
{ node node_modules/vitest/vitest.mjs run --project collector --reporter verbose --maxWorkers 1 \\
  --testTimeout 3600000 --hookTimeout 600000 ${formatCommand(args)} </dev/null
echo "${FINISHED} $?"; } 2>&1 | cat
`;

function makeEarlyFiles(root: string, version: string, initrd: string): void {
  const early = join(root, "../early");
  for (const folder of ["bin", "dev", "new"]) mkdirSync(join(early, folder), { recursive: true });
  cpSync(join(root, "usr/bin/busybox"), join(early, "bin/busybox"));
  writeFileSync(join(early, "init"), EARLY_INIT, { mode: 0o755 });
  const pack = `mkdir -p "$1/lib/modules/$2"; cd "$1"
    find "$0/usr/lib/modules/$2" | grep -E '/virtio[a-z_]*[.]ko[.]xz$' |
      while read -r module; do xz -dc "$module" >"lib/modules/$2/$(basename "$module" .xz)"; done
    find . | cpio --quiet -o -H newc >"$3"`;
  runTool("sh", "-ec", pack, root, early, version, initrd);
}

requireTools("qemu-system-aarch64", "mkfs.ext4", "cpio", "xz");
const image = ensureDebian(RECIPE, (root, kept) => {
  const [version = ""] = readdirSync(join(root, "usr/lib/modules"));
  cpSync(join(root, `boot/vmlinuz-${version}`), join(kept, "vmlinuz"));
  makeEarlyFiles(root, version, join(kept, "initrd.img"));
  makeDisk(root, join(kept, "root.ext4"));
});

const work = mkdtempSync(join(tmpdir(), "sandbox-audit-vm-"));
process.on("exit", () => rmSync(work, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));
const payload = join(work, "payload");
addTestCheckout(payload, "arm64");
writeFileSync(join(payload, "init"), initFor(process.argv.length > 2 ? process.argv.slice(2) : CORE_TESTS));
makeDisk(payload, `${payload}.ext4`);

const options = [
  [...emulated(3072), "-machine", "virt", "-cpu", "cortex-a72", "-serial", "stdio", "-monitor", "none"],
  // The guest's clock counts instructions. By the real one, a timer of 1 kHz would leave it no time to work.
  ["-icount", "shift=0"],
  ["-kernel", join(image, "vmlinuz"), "-initrd", join(image, "initrd.img")],
  ["-append", "console=ttyAMA0 quiet panic=-1 mitigations=off"],
  ["-drive", driveOf(join(image, "root.ext4")), "-drive", driveOf(`${payload}.ext4`)],
];
const qemu = spawn("qemu-system-aarch64", options.flat(), {
  env: { ...process.env, PATH: TOOL_PATH },
  stdio: ["ignore", "pipe", "inherit"],
});
process.on("exit", () => qemu.kill("SIGKILL"));
createInterface(qemu.stdout).on("line", (line) => {
  console.log(line);
  if (line.startsWith(FINISHED)) process.exit(Number(line.slice(FINISHED.length)));
});
await once(qemu, "close");
console.error("The guest ended before its tests did.");
process.exit(1);
