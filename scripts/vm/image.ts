import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ensureDebian } from "./debian";
import { makeDisk } from "./tools";

/** Debian 12, for its Linux 6.1. */
const SUITE = "bookworm";
const PACKAGES = [
  ...["systemd-sysv", "dbus", "dbus-user-session", "libpam-systemd", "udev", "linux-image-cloud-amd64"],
  ...["libstdc++6", "libatomic1", "bubblewrap", "python3", "procps", "strace"],
  ...["podman", "crun", "netavark", "uidmap", "fuse-overlayfs", "busybox-static", "runsc"],
  ...["docker.io", "apparmor", "iptables", "bpftrace", "git", "make", "gcc", "libc6-dev", "xz-utils"],
];

/** Whatever changes from run to run is on the second disk, so that the image can be kept. */
const FILES = {
  "etc/fstab": "/dev/vda / ext4 rw 0 0\n/dev/vdb /opt ext4 ro 0 0\n",
  "etc/hostname": "guest\n",
  // The tests that need Docker start it, so that the others do not share one emulated processor with it.
  "etc/systemd/system/docker.service.d/later.conf": "[Unit]\nConditionPathExists=/run/docker-wanted\n",
  "etc/systemd/system/containerd.service.d/later.conf": "[Unit]\nConditionPathExists=/run/docker-wanted\n",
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

export function ensureImage(): Image {
  const recipe = {
    name: "vm",
    suite: SUITE,
    architecture: "amd64",
    packages: PACKAGES,
    files: FILES,
  } as const;
  return imageIn(
    ensureDebian(recipe, (root, kept) => {
      for (const [path, text] of Object.entries(FILES)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), text);
      }
      const { disk, kernel, initrd } = imageIn(kept);
      copyFileSync(join(root, "vmlinuz"), kernel);
      copyFileSync(join(root, "initrd.img"), initrd);
      makeDisk(root, disk);
    }),
  );
}
