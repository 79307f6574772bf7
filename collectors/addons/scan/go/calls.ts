import { checkCommand, startsShell } from "../commands/check-command";
import { checkDeletion, checkMode, checkWrite } from "../paths";
import { byName, type Site } from "../site";
import { UNKNOWN } from "../values";

export interface Call {
  /** As Go programmers write it: `exec.Command`. */
  name: string;
  /** The arguments' values, with slices spread. */
  values: string[];
  /** The arguments as they are written. */
  sources: string[];
}

type Rule = (site: Site, call: Call) => void;

function starts(site: Site, name: string, argv: string[]): void {
  site.error("shell_execution", `${name} starts ${startsShell(argv) ? "a shell" : "another program"}.`);
  checkCommand(site, argv);
}

const system = (names: string): string => names.replace(/\w+/g, "syscall.$& golang.org/x/sys/unix.$&");

export const RULES = byName<Rule>({
  "os/exec.Command golang.org/x/sys/execabs.Command": (site, { name, values }) => starts(site, name, values),
  "os/exec.CommandContext golang.org/x/sys/execabs.CommandContext": (site, { name, values }) =>
    starts(site, name, values.slice(1)),
  [`os/exec.Cmd os.StartProcess ${system("Exec ForkExec StartProcess")}`]: (site, { name, values }) =>
    starts(site, name, values.toSpliced(1, 1)),
  "plugin.Open": (site, { name }) => site.error("dynamic_code", `${name} loads code that is not scanned.`),
  "encoding/gob.NewDecoder": (site) =>
    site.warn("unsafe_deserialization", "gob is not hardened against hostile data."),
  "os.RemoveAll": (site, { name, values }) => checkDeletion(site, name, values[0] ?? UNKNOWN, true),
  [`os.Remove os.Truncate ${system("Unlink")}`]: (site, { name, values }) =>
    checkDeletion(site, name, values[0] ?? UNKNOWN, false),
  "os.Create os.WriteFile io/ioutil.WriteFile": (site, { values }) => checkWrite(site, values[0] ?? UNKNOWN),
  [`os.OpenFile ${system("Open")}`]: (site, { values, sources }) =>
    /O_WRONLY|O_RDWR/.test(sources[1] ?? "") && checkWrite(site, values[0] ?? UNKNOWN),
  [`os.Chmod ${system("Chmod Fchmod")}`]: (site, { name, sources }) =>
    checkMode(site, name, sources[1] ?? ""),
  [system("Setuid Seteuid Setreuid Setresuid Setgid Setegid Setregid Setresgid Setgroups Chroot")]: (
    site,
    { name },
  ) => site.error("privilege_change", `${name} changes what the process may do.`),
  [system("Socket")]: (site, { name, sources }) => {
    if (/SOCK_RAW|AF_PACKET/.test(sources.join())) site.error("raw_socket", `${name} opens a raw socket.`);
    else if (!sources[0]?.includes("AF_UNIX")) site.warn("raw_socket", `${name} opens a socket directly.`);
  },
  "net.Dial net.DialTimeout net.DialTCP net.DialUDP net.DialIP net.Listen net.ListenTCP net.ListenUDP net.ListenIP net.ListenPacket":
    (site, { name, values: [network = ""] }) => {
      if (name.endsWith("IP") || network.startsWith("ip"))
        site.error("raw_socket", `${name} opens a raw socket.`);
      else if (!network.startsWith("unix")) site.warn("raw_socket", `${name} opens a socket directly.`);
    },
});
