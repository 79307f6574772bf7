/** What is too much to hand a job, on any machine. Warnings, learning and exceptions share it. */
import { isWithin } from "../text/path-map";
import { AddressSet } from "./addresses";
import type { FileAttempt } from "./attempt";
import { COMMON_DEVICES, DEVICE_FOLDER } from "./file-zones";

/** Something through which a job gets past its sandbox. `effect` continues "It lets the job". */
export interface WayOut {
  target: string;
  severity: "high" | "critical";
  effect: string;
}

const under = (folder: string, names: string): string[] =>
  names.split(/\s+/).map((name) => `${folder}/${name}`);

const ways = (targets: string[], severity: WayOut["severity"], effect: string): WayOut[] =>
  targets.map((target) => ({ target, severity, effect }));

const SYSTEM_EFFECT = "change a system folder, whose files run outside the sandbox";

/** Each with all that is below it. */
const WRITTEN_WAYS_OUT = [
  ...ways(["/proc", "/sys"], "critical", "change the kernel's settings"),
  ...ways(
    [
      ...under("", "bin boot etc lib lib32 lib64 libexec libx32 nix run sbin snap usr"),
      ...under("/opt", "bin cni containerd homebrew"),
      ...under("/var", "cron run spool"),
      ...under("/var/lib", "cloud containerd containers docker dpkg flatpak kubelet rpm snapd systemd"),
    ],
    "high",
    SYSTEM_EFFECT,
  ),
  ...ways(
    [
      ...under(
        "~",
        `bin go/bin .bash_aliases .bash_login .bash_logout .bash_profile .bashrc .bashrc.d .emacs .emacs.d
        .forward .gitconfig .oh-my-zsh .pam_environment .profile .tmux.conf .vim .vimrc .xinitrc .xprofile
        .xsession .xsessionrc .zlogin .zlogout .zprofile .zshenv .zshrc`,
      ),
      ...under("~/.cargo", "bin config config.toml env"),
      ...under(
        "~/.config",
        "autostart autostart-scripts containers direnv environment.d fish git nvim plasma-workspace systemd",
      ),
      ...under("~/.local", "bin lib share/applications share/dbus-1 share/systemd"),
    ],
    "high",
    "change what a user's session runs outside the sandbox",
  ),
];

/** These lie inside system folders, but hold only data or a project, so granting them is not dangerous. */
const DATA_FOLDERS = ["/run/lock", "/run/media", "/run/shm", "/var/run/lock", "/usr/src/app"];

const HARMLESS_DEVICES = new Set([...COMMON_DEVICES, "fd", "stdin", "stdout", "stderr", "hugepages"]);
const ACCELERATOR = /^(?:nvidia[\w-]*|dri|kfd|dxg|accel\d*|neuron\d+|infiniband)$/;
const DEVICE_EFFECT = "use devices that may be raw disks or the machine's memory";

const HOME = /^(?:\/root|(?:\/var|\/export)?\/(?:home|Users)\/[^/]+)(?=\/|$)/;
const FOLDER_OF_HOMES = /^(?:\/var|\/export)?\/(?:home|Users)$/;

/** The home that a path lies in, by where systems keep homes or by where they keep `ownHome`. */
export function homeOf(path: string, ownHome = ""): string | undefined {
  const homes = /^.*\/(?:homes?|users|people)\/(?=[^/]+$)/i.exec(ownHome)?.[0];
  if (homes && path.startsWith(homes)) return homes + path.slice(homes.length).replace(/\/.*/s, "");
  return HOME.exec(path)?.[0];
}

/** A home, or the folder that holds them all. */
export function isWholeHome(path: string, ownHome?: string): boolean {
  return path === "~" || FOLDER_OF_HOMES.test(path) || homeOf(path, ownHome) === path;
}

/** Devices are too many to list, so any that is not known to be harmless counts. */
function isRiskyDevice(path: string): boolean {
  const name = path.split("/")[2] ?? "";
  return isWithin(path, DEVICE_FOLDER) && !HARMLESS_DEVICES.has(name) && !ACCELERATOR.test(name);
}

/** The ways out that granting a path, as a policy spells it, would open: one that it lies in, or all that it holds. */
export function waysOutThrough(access: FileAttempt["kind"], path: string, ownHome?: string): WayOut[] {
  if (isRiskyDevice(path)) return ways([path], "critical", DEVICE_EFFECT);
  if (access === "fs_read" || DATA_FOLDERS.some((folder) => isWithin(path, folder))) return [];
  const home = homeOf(path, ownHome);
  const asOwn = home === undefined ? path : `~${path.slice(home.length)}`;
  return WRITTEN_WAYS_OUT.flatMap((way) => {
    if (isWithin(asOwn, way.target)) return { ...way, target: path };
    if (!isWithin(way.target, asOwn)) return [];
    return home === undefined ? way : { ...way, target: home + way.target.slice(1) };
  });
}

const DAEMON_SOCKETS = [
  /\/(?:docker(?:shim)?|cri-dockerd|podman|containerd|crio|buildkitd|kubelet)[\w.-]*\.sock(?:\.ttrpc)?$/,
  /\/(?:lxd|incus)\/unix\.socket|\/systemd\/private$|\/system_bus_socket$/,
  /^(?:\/var)?\/run\/(?:user\/\d+\/)?(?:buildkit|containerd|crio|dbus|docker|libvirt|podman|screen|udev)\//,
  /^(?:\/var)?\/run\/(?:user\/\d+\/)?(?:bus$|snapd|systemd\/(?!(?:journal|resolve|userdb)\/|notify$))/,
  /^@?\/tmp\/(?:\.X11-unix\/|dbus-|tmux-\d+\/)|^@\/containerd-shim\//,
];

/** Whoever may talk to a container engine, a service manager or a desktop can start anything through it. */
export function wayOutThroughSocket(path: string): WayOut | undefined {
  if (!DAEMON_SOCKETS.some((pattern) => pattern.test(path))) return undefined;
  return { target: path, severity: "critical", effect: "start programs outside the sandbox" };
}

/** Where clouds hand out a machine's credentials. */
export const METADATA_ADDRESSES = [
  "169.254.169.254",
  "169.254.170.2",
  "169.254.170.23",
  "169.254.0.23",
  "168.63.129.16",
  "100.100.100.200",
  "192.0.0.192",
  "fd00:ec2::254",
  "fd00:ec2::23",
  "fd20:ce::254",
];
export const METADATA_PORTS = [80, 443, 32526];

const METADATA_RANGES = new AddressSet([...METADATA_ADDRESSES, "169.254.0.0/16", "fd00:ec2::/32"]);

/** In any spelling, and anywhere in the ranges where clouds add such services. */
export function isMetadataAddress(address: string): boolean {
  return METADATA_RANGES.find(address, 0) !== undefined;
}
