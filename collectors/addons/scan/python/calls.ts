import type { Node } from "web-tree-sitter";
import { checkModule } from "../blocked";
import { checkCommand, startsShell } from "../commands/check-command";
import { checkDeletion, checkMode, checkWrite } from "../paths";
import { byName, enclosing, field, type Site } from "../site";
import { isKnown, UNKNOWN } from "../values";
import type { Meaning } from "./names";

export interface Call {
  /** The function's full name. */
  name: string;
  node: Node;
  /** What it is a method of. */
  owner(): Meaning;
  positional(): Meaning[];
  /** By position, or by any of these keywords. `source` is how it is written. */
  argument(position: number, ...keywords: string[]): (Meaning & { source: string }) | undefined;
}

type Rule = (site: Site, call: Call) => void;

const KEYWORD_ONLY = -1;
const isOn = (value: Meaning | undefined): boolean =>
  value !== undefined && !/^(?:False|None|0)$/.test(value.text);

const runsShell: Rule = (site, call) => {
  site.error("shell_execution", `${call.name} runs its command through a shell.`);
  const command = call.argument(0, "args", "cmd", "command");
  site.scan("bash", command?.items?.[0] ?? command?.text ?? "");
};

function runsProgram(site: Site, { name }: Call, argv: string[], input?: Meaning): void {
  if (startsShell(argv)) site.error("shell_execution", `${name} starts a shell.`);
  else site.warn("shell_execution", `${name} starts another program.`);
  checkCommand(site, argv, input && { text: input.text });
}

const subprocess: Rule = (site, call) => {
  const shell = call.argument(8, "shell");
  if (isOn(shell) && shell?.text !== UNKNOWN) return runsShell(site, call);
  if (isOn(shell)) return site.error("shell_execution", `${call.name} may run its command through a shell.`);
  const command = call.argument(0, "args", "argv");
  runsProgram(site, call, command?.items ?? [command?.text ?? UNKNOWN], call.argument(KEYWORD_ONLY, "input"));
};

const execs: Rule = (site, call) => {
  const words = call.positional().flatMap(({ items, text }) => items ?? text);
  const [program = UNKNOWN, , ...args] = words.slice(call.name.startsWith("os.spawn") ? 1 : 0);
  runsProgram(site, call, [program, ...args]);
};

const evaluates: Rule = (site, call) => {
  site.error("dynamic_code", `${call.name} runs a string as code.`);
  site.scan("python", call.argument(0)?.text.trimStart() ?? "");
};

const imports: Rule = (site, call) => {
  const name = call.argument(0, "name")?.text ?? UNKNOWN;
  if (checkModule(site, name, ".") || isKnown(name)) return;
  site.warn("dynamic_code", `${call.name} imports a module that is only known at run time.`);
};

const unpickles: Rule = (site, { name }) =>
  site.error("unsafe_deserialization", `${name} can run any code that the data names.`);

const deletes =
  (isRecursive: boolean): Rule =>
  (site, call) =>
    checkDeletion(site, call.name, call.argument(0, "path", "name")?.text ?? UNKNOWN, isRecursive);

const opensSocket: Rule = (site, call) => {
  const kinds = [call.argument(0, "family"), call.argument(1, "type")];
  const spelt = kinds.flatMap((kind) => [kind?.source, ...(kind?.names ?? [])]).join(" ");
  if (/SOCK_RAW|[AP]F_PACKET/.test(spelt) || kinds[1]?.text === "3") {
    site.error("raw_socket", `${call.name} opens a raw socket, which can read and forge packets.`);
  } else if (!spelt.includes("AF_UNIX")) site.warn("raw_socket", `${call.name} opens a socket directly.`);
};

const forks: Rule = (site, { node }) => {
  const loop = enclosing(node, ["while_statement", "function_definition"]);
  const condition = field(loop, "condition");
  if (
    !loop ||
    !condition ||
    !(/^\(?(?:True|1)\)?$/.test(condition.text) || node.endIndex <= condition.endIndex)
  )
    return;
  const leaves =
    loop.descendantsOfType(["break_statement", "return_statement", "raise_statement"]).length > 0;
  const waits = loop
    .descendantsOfType("call")
    .some((call) => /(?:wait\w*|exit|exec\w+|accept|join|get)$/.test(field(call, "function")?.text ?? ""));
  if (!leaves && !waits)
    site.error("fork_bomb", "The loop starts processes without end, and waits for none.");
};

const spellings = (stem: string): string => "l le lp lpe v ve vp vpe".replace(/\w+/g, `os.${stem}$&`);

/** These are as bad when they are handed to something else, which then calls them. */
export const ALWAYS_UNSAFE = byName<Rule>({
  "os.system os.popen os.popen2 os.popen3 os.popen4 subprocess.getoutput subprocess.getstatusoutput":
    runsShell,
  "commands.getoutput commands.getstatusoutput asyncio.create_subprocess_shell": runsShell,
  "asyncio.subprocess.create_subprocess_shell get_ipython().system get_ipython().getoutput": runsShell,
  "builtins.eval builtins.exec": evaluates,
  "pickle.load pickle.loads pickle.Unpickler dill.load dill.loads cloudpickle.load cloudpickle.loads":
    unpickles,
  "marshal.load marshal.loads jsonpickle.decode yaml.unsafe_load yaml.unsafe_load_all": unpickles,
  "os.setuid os.seteuid os.setreuid os.setresuid os.setgid os.setegid os.setregid os.setresgid os.setgroups os.chroot":
    (site, { name }) => site.error("privilege_change", `${name} changes what the process may do.`),
});

export const RULES = new Map([
  ...ALWAYS_UNSAFE,
  ...byName<Rule>({
    "subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen pty.spawn":
      subprocess,
    [`${spellings("exec")} ${spellings("spawn")} os.posix_spawn os.posix_spawnp`]: execs,
    "asyncio.create_subprocess_exec": (site, call) =>
      runsProgram(
        site,
        call,
        call.positional().map(({ text }) => text),
      ),
    "builtins.compile builtins.execfile runpy.run_path runpy.run_module code.interact types.CodeType": (
      site,
      { name },
    ) => site.warn("dynamic_code", `${name} makes or loads code that is not scanned.`),
    "builtins.__import__ importlib.import_module importlib.__import__": imports,
    "shelve.open joblib.load pandas.read_pickle": (site, { name }) =>
      site.warn("unsafe_deserialization", `${name} reads pickles, which can run code.`),
    "yaml.load yaml.load_all": (site, call) => {
      const loader = call.argument(1, "Loader");
      if (!/(?:Safe|Base)Loader/.test([loader?.source, loader?.names].join(" "))) unpickles(site, call);
    },
    "torch.load": (site, call) => {
      const weightsOnly = call.argument(KEYWORD_ONLY, "weights_only");
      if (!weightsOnly)
        site.warn("unsafe_deserialization", "Before PyTorch 2.6, torch.load needs weights_only=True.");
      else if (!isOn(weightsOnly)) unpickles(site, call);
    },
    "numpy.load": (site, call) => isOn(call.argument(2, "allow_pickle")) && unpickles(site, call),
    "shutil.rmtree": deletes(true),
    "os.remove os.unlink os.truncate": deletes(false),
    "pathlib.Path().unlink": (site, call) => checkDeletion(site, "Path.unlink", call.owner().text, false),
    "builtins.open io.open os.open": (site, call) => {
      const mode = call.argument(1, "mode", "flags");
      const writes =
        call.name === "os.open"
          ? /O_WRONLY|O_RDWR/.test(mode?.source ?? "")
          : /[wax+]/.test(mode?.text ?? "");
      if (writes) checkWrite(site, call.argument(0, "file", "path")?.text ?? UNKNOWN);
    },
    "pathlib.Path().write_text pathlib.Path().write_bytes": (site, call) =>
      checkWrite(site, call.owner().text),
    "pathlib.Path().open": (site, call) =>
      /[wax+]/.test(call.argument(0, "mode")?.text ?? "") && checkWrite(site, call.owner().text),
    "shutil.copy shutil.copy2 shutil.copyfile": (site, call) =>
      checkWrite(site, call.argument(1, "dst")?.text ?? UNKNOWN),
    "os.chmod os.fchmod": (site, call) => checkMode(site, call.name, call.argument(1, "mode")?.source ?? ""),
    "pathlib.Path().chmod": (site, call) =>
      checkMode(site, "Path.chmod", call.argument(0, "mode")?.source ?? ""),
    "socket.socket socket.create_connection socket.create_server": opensSocket,
    "os.fork os.forkpty multiprocessing.Process": forks,
  }),
]);
