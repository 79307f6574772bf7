import { createHash } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "@/lib/node/system/errors";
import { makeDisk, requireTools, runTool } from "./tools";

/** Debian 12, for its Linux 6.1. */
const SUITE = "bookworm";
const PACKAGES = [
  ...["systemd-sysv", "dbus", "dbus-user-session", "libpam-systemd", "udev", "linux-image-cloud-amd64"],
  ...["libstdc++6", "libatomic1", "bubblewrap", "python3", "procps", "strace"],
  ...["podman", "crun", "netavark", "uidmap", "fuse-overlayfs", "busybox-static", "runsc"],
];

/** Whatever changes from run to run is on the second disk, so that the image can be kept. */
const FILES = {
  "etc/fstab": "/dev/vda / ext4 rw 0 0\n/dev/vdb /opt ext4 ro 0 0\n",
  "etc/hostname": "guest\n",
  "etc/systemd/system/test-agent.service": [
    "[Unit]",
    "After=systemd-logind.service systemd-user-sessions.service",
    "[Service]",
    "ExecStart=/usr/bin/python3 /opt/agent.py",
    "StandardError=journal+console",
    "",
  ].join("\n"),
  "etc/systemd/system/multi-user.target.d/agent.conf": "[Unit]\nWants=test-agent.service\n",
};

export interface Image {
  disk: string;
  kernel: string;
  initrd: string;
}

function imageIn(folder: string): Image {
  return {
    disk: join(folder, "root.ext4"),
    kernel: join(folder, "vmlinuz"),
    initrd: join(folder, "initrd.img"),
  };
}

function debianMirror(): string {
  if (process.env.DEBIAN_MIRROR) return process.env.DEBIAN_MIRROR;
  requireTools("apt-get");
  const mirror = runTool("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    .split("\n")
    .find((uri) => /^https?:.*\/debian\/$/.test(uri));
  if (!mirror) throw new UserError("apt's sources name no Debian mirror. Set DEBIAN_MIRROR to one.");
  return mirror;
}

function build(folder: string): void {
  requireTools("debootstrap", "unshare");
  if (process.getuid?.() !== 0) {
    throw new UserError(`debootstrap needs root to build ${folder}. Later runs need only read it.`);
  }
  const mirror = debianMirror();
  const work = mkdtempSync(`${folder}-building-`);
  try {
    const [root, built] = [join(work, "root"), join(work, "image")];
    // In a mount namespace of its own, nothing stays mounted below a folder that is about to be removed.
    const options = ["--variant=minbase", "--arch=amd64", `--include=${PACKAGES.join(",")}`];
    runTool("unshare", "--mount", "debootstrap", ...options, SUITE, root, mirror);
    rmSync(join(root, "var/cache/apt"), { recursive: true });
    for (const [path, text] of Object.entries(FILES)) {
      mkdirSync(join(root, path, ".."), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    mkdirSync(built);
    const { disk, kernel, initrd } = imageIn(built);
    copyFileSync(join(root, "vmlinuz"), kernel);
    copyFileSync(join(root, "initrd.img"), initrd);
    makeDisk(root, disk);
    renameSync(built, folder);
  } catch (error) {
    const log = join(work, "root/debootstrap/debootstrap.log");
    if (existsSync(log)) console.error(readFileSync(log, "utf8").slice(-3000));
    throw error;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** Builds the image unless one from the same recipe is in the user's cache. */
export function ensureImage(): Image {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sandbox-audit");
  const recipe = createHash("sha256").update(JSON.stringify([SUITE, PACKAGES, FILES]));
  const folder = join(cache, `vm-${recipe.digest("hex").slice(0, 12)}`);
  if (!existsSync(folder)) {
    console.log(`Building the guest's image in ${folder}, which takes a few minutes...`);
    mkdirSync(cache, { recursive: true });
    build(folder);
  }
  return imageIn(folder);
}
