import { basename } from "node:path";
import { findTrustedProgram } from "@/collectors/linux/trusted-program";
import type { Limits } from "@/collectors/sandbox/limits/flags";
import type { Environment } from "@/collectors/sandbox/view/environment";
import { UserError } from "@/lib/node/system/errors";
import type { BoundMount } from "./mounts";
import { INSIDE_ENVIRONMENT } from "./runtime";
import { runTool } from "./tool";

const ENGINES = ["podman", "docker"];
const OWN_TEMPORARY_FOLDER = "--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777";
const ARCHITECTURES: Record<string, string> = { x64: "amd64", arm64: "arm64" };

export interface Image {
  name: string;
  /** `sha256:` and its id. */
  digest: string;
  environment: Environment;
}

export interface ContainerPlan {
  image: Image;
  mounts: BoundMount[];
  /** For the whole container. */
  limits: Limits;
  /** The path of runsc, to run it under gVisor. */
  runsc?: string;
}

interface Inspected {
  Id: string;
  Os: string;
  Architecture: string;
  Config?: { Env?: string[] | null };
}

/** `--mount` takes a line of CSV. */
const field = (text: string): string => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

function mountFlag({ source, target, writable }: BoundMount): string {
  const fields = ["type=bind", `source=${source}`, `target=${target}`, ...(writable ? [] : ["readonly"])];
  return `--mount=${fields.map(field).join(",")}`;
}

function limitFlags({ memoryBytes, cpuPercent, maxTasks }: Limits): string[] {
  return [
    ...(memoryBytes ? [`--memory=${memoryBytes}`, `--memory-swap=${memoryBytes}`] : []),
    ...(cpuPercent ? [`--cpus=${cpuPercent / 100}`] : []),
    ...(maxTasks ? [`--pids-limit=${maxTasks}`] : []),
  ];
}

/** podman or docker, through its command line. */
export class Engine {
  readonly name: string;

  private constructor(readonly program: string) {
    this.name = basename(program);
  }

  /** Programs in `writable` are not trusted. */
  static find(writable: readonly string[]): Engine {
    const chosen = process.env.SANDBOX_AUDIT_ENGINE;
    if (chosen && !ENGINES.includes(chosen)) {
      throw new UserError(`SANDBOX_AUDIT_ENGINE takes podman or docker, not "${chosen}".`);
    }
    const names = chosen ? [chosen] : ENGINES;
    const [program] = names.flatMap((name) => findTrustedProgram(name, writable) ?? []);
    if (program) return new Engine(program);
    throw new UserError(
      `An image needs ${names.join(" or ")}, and none is installed. See \`sandbox-audit doctor\`.`,
    );
  }

  call(args: string[], onLine?: (line: string) => void, signal?: AbortSignal): Promise<string> {
    return runTool([this.program, ...args], onLine, signal);
  }

  /** Undefined when this machine lacks it. */
  async inspect(name: string): Promise<Image | undefined> {
    const text = await this.call(["image", "inspect", name]).catch((error: Error) => {
      if (/no such image|image not known/i.test(error.message)) return "[]";
      throw error;
    });
    const [found] = JSON.parse(text) as Inspected[];
    if (!found) return undefined;
    const [own, its] = [`linux/${ARCHITECTURES[process.arch]}`, `${found.Os}/${found.Architecture}`];
    if (own !== its)
      throw new UserError(
        `The image ${name} cannot carry the gate: it is for ${its}, and the gate for ${own}.`,
      );
    const variables = (found.Config?.Env ?? []).map((each) => [
      each.split("=", 1)[0],
      each.replace(/^[^=]*=?/, ""),
    ]);
    return {
      name,
      digest: `sha256:${found.Id.replace(/^sha256:/, "")}`,
      environment: Object.fromEntries(variables),
    };
  }

  /** The arguments that make a container and start `command` in it. `flags` say how it is attached. */
  async runArguments(
    name: string,
    plan: ContainerPlan,
    flags: string[],
    command: string[],
  ): Promise<string[]> {
    const { image, mounts, limits, runsc } = plan;
    // The image's variables are for the job. LD_PRELOAD or NODE_OPTIONS would otherwise run code in the gate.
    const emptied = Object.fromEntries(Object.keys(image.environment).map((variable) => [variable, ""]));
    const variables = Object.entries({ ...emptied, ...INSIDE_ENVIRONMENT });
    const [entry = "", ...args] = command;
    return [
      ...["run", "--rm", `--name=${name}`, ...flags, "--pull=never", "--log-driver=none", "--no-healthcheck"],
      ...["--network=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"],
      // The job gets the gate's filter. The engine's would outrank it, so that a call such as mount or bpf would be
      // refused with no record, and Docker's also refuses the gate pidfd_getfd.
      "--security-opt=seccomp=unconfined",
      // Relabelling would change the user's own files.
      ...["--security-opt=label=disable", "--workdir=/"],
      ...(mounts.some(({ target }) => target === "/tmp") ? [] : [OWN_TEMPORARY_FOLDER]),
      ...(await this.userFlags()),
      ...(runsc ? this.runtimeFlags(runsc) : []),
      ...limitFlags(limits),
      ...variables.map(([variable, value]) => `--env=${variable}=${value}`),
      ...mounts.map(mountFlag),
      ...[`--entrypoint=${entry}`, image.digest, ...args],
    ];
  }

  remove(container: string): Promise<string> {
    return this.call(["rm", "--force", ...(this.name === "podman" ? ["--time=0"] : []), container]);
  }

  /** podman leaves loopback for the runtime to bring up, which runsc does only in a network of its own making. */
  private runtimeFlags(runsc: string): string[] {
    return this.name === "podman"
      ? [`--runtime=${runsc}`, "--runtime-flag=network=none"]
      : ["--runtime=runsc"];
  }

  /** The job has the collector's own user, so what it writes in scratch is that user's. */
  private async userFlags(): Promise<string[]> {
    const own = `--user=${process.getuid?.()}:${process.getgid?.()}`;
    // podman would otherwise copy the collector's proxy variables, passwords and all, into the container.
    if (this.name === "podman")
      return [own, "--http-proxy=false", ...(process.getuid?.() === 0 ? [] : ["--userns=keep-id"])];
    const isRootless = (await this.call(["info", "--format={{.SecurityOptions}}"])).includes("rootless");
    return [isRootless ? "--user=0:0" : own];
  }
}
