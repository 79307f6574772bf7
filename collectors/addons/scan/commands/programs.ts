import { checkDeletion, checkDiskTool, checkWrite } from "../paths";
import { byName, type Site } from "../site";
import { knownStart, UNKNOWN } from "../values";

type Rule = (site: Site, name: string, args: string[]) => void;

function split(args: string[]): { options: string[]; operands: string[] } {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const before = args.slice(0, end);
  return {
    options: before.filter((word) => word.startsWith("-")),
    operands: [...before.filter((word) => !word.startsWith("-")), ...args.slice(end + 1)],
  };
}

const has = (args: string[], option: RegExp): boolean =>
  split(args).options.some((word) => option.test(word));

const deletes: Rule = (site, name, args) => {
  const isRecursive = name === "rm" && has(args, /^(?:-[a-zA-Z]*[rR]|--r)/);
  for (const path of split(args).operands) checkDeletion(site, name, path, isRecursive);
};

const find: Rule = (site, _name, args) => {
  const isRemoval = (word: string, at: number): boolean =>
    word === "-delete" || (/^-exec(?:dir)?$/.test(word) && /(?:^|\/)(?:rm|shred)$/.test(args[at + 1] ?? ""));
  if (!args.some(isRemoval)) return;
  const words = args.filter((word) => !/^-[HLP]$/.test(word));
  const roots = words.slice(
    0,
    words.findIndex((word) => /^[-(!]/.test(word)),
  );
  for (const root of roots.length > 0 ? roots : ["."]) checkDeletion(site, "find", root, true);
};

const chmod: Rule = (site, name, args) => {
  const [mode = ""] = split(args).operands;
  if (/^0*[4-7][0-7]{3}$|(?:^|,)(?:[go]*[ua][ugoa]*)?[+=][rwxXt]*s/.test(mode)) {
    site.error("privilege_change", `${name} sets the set-user-id bit.`);
  } else if (/^0*[23][0-7]{3}$|[+=][rwxXt]*s/.test(mode)) {
    site.warn("privilege_change", `${name} sets the set-group-id bit.`);
  } else if (/^0?[0-7]{2}[2367]$|(?:^|,)[ug]*[oa][ugoa]*[+=][rxX]*w/.test(mode)) {
    site.warn("privilege_change", `${name} lets every user write.`);
  }
};

const netcat: Rule = (site, name, args) => {
  // socat also joins files, terminals and programs.
  const isNetwork = (word: string): boolean =>
    knownStart(word) === "" || /^(?:tcp|udp|sctp|ip|openssl|ssl|socks|proxy)/i.test(word);
  if (name === "socat" && !args.some((word) => isNetwork(word.replace(/[:,].*/s, "")))) return;
  const handsOver = name === "socat" ? /^(?:exec|system):/i : /^(?:-[a-z]*[ec]|--(?:sh-)?exec)$/;
  if (args.some((word) => handsOver.test(word)))
    site.error("raw_socket", `${name} hands a socket to a program.`);
  else site.warn("raw_socket", `${name} opens a socket directly.`);
};

const PROGRAMS = byName<Rule>({
  "rm unlink": deletes,
  "shred truncate": (site, name, args) => {
    deletes(site, name, args);
    for (const path of split(args).operands) checkWrite(site, path);
  },
  find,
  rsync: (site, name, args) => {
    const target = split(args).operands.at(-1) ?? UNKNOWN;
    if (has(args, /^--del/) && !target.includes(":")) checkDeletion(site, name, target, true);
  },
  dd: (site, _name, args) => {
    for (const word of args) if (word.startsWith("of=")) checkWrite(site, word.slice("of=".length));
  },
  tee: (site, _name, args) => split(args).operands.forEach((path) => checkWrite(site, path)),
  cp: (site, _name, args) => checkWrite(site, split(args).operands.at(-1) ?? UNKNOWN),
  "mkfs mke2fs mkswap wipefs blkdiscard fdisk sfdisk sgdisk parted": (site, name, args) => {
    const onlyLists = /disk$|parted/.test(name) && args.some((word) => /^(?:-l|--list|print)$/.test(word));
    if (!onlyLists) checkDiskTool(site, name, split(args).operands);
  },
  "sudo su doas pkexec runuser setpriv": (site, name) =>
    site.error("privilege_change", `${name} runs a command as another user.`),
  "chroot nsenter setcap insmod": (site, name) =>
    site.error("privilege_change", `${name} needs or grants the powers of root.`),
  "useradd usermod userdel adduser deluser passwd chpasswd gpasswd visudo": (site, name) =>
    site.error("privilege_change", `${name} changes the machine's accounts.`),
  chown: (site, name, args) => {
    const [owner = ""] = split(args).operands;
    if (/^(?:root|0)(?:$|[:.])/.test(owner)) site.warn("privilege_change", `${name} gives a file to root.`);
  },
  chmod,
  "nc ncat netcat socat telnet": netcat,
  "tcpdump hping3 nmap": (site, name) => site.error("raw_socket", `${name} reads or forges raw packets.`),
});

export function checkProgram(site: Site, name: string, args: string[]): void {
  const known = name.startsWith("mkfs.") ? "mkfs" : name;
  PROGRAMS.get(known)?.(site, known, args);
}
