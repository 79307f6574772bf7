import { basename, dirname, join } from "node:path";
import type { RunOptions } from "@/collectors/plan/options";
import { UserError } from "@/lib/node/system/errors";
import { nameFor } from "@/lib/node/system/folders";
import { hashBuildContext } from "./build-context";
import type { Engine, Image } from "./engine";
import { stateFolder, whileLocked } from "./project";

export type ImageSource = Pick<RunOptions, "image" | "dockerfile">;
export type Notice = (line: string) => void;

/** The one before stays, for a run that has chosen it and not yet started. */
const IMAGES_KEPT = 2;

function projectOf(dockerfile: string): string {
  const folder = dirname(dockerfile);
  return nameFor(dockerfile, basename(basename(folder).startsWith(".") ? dirname(folder) : folder));
}

/** The name of the image that the source stands for now, whether or not this machine has it. */
export async function currentImageName({ image, dockerfile = "" }: ImageSource): Promise<string> {
  return image ?? `localhost/sandbox-audit/${projectOf(dockerfile)}:${await hashBuildContext(dockerfile)}`;
}

/** Builds or pulls it only if it is missing. */
export async function ensureImage(
  engine: Engine,
  source: ImageSource,
  notice: Notice,
  signal?: AbortSignal,
): Promise<Image> {
  const name = await currentImageName(source);
  const found = await engine.inspect(name);
  if (found) return found;

  const { dockerfile } = source;
  const lock = join(stateFolder("images"), dockerfile ? projectOf(dockerfile) : nameFor(name));
  const onWait = (): void => notice(`Waiting for another run that is making ${name}...`);
  const make = async (): Promise<Image> => {
    const meanwhile = await engine.inspect(name);
    if (meanwhile) return meanwhile;
    notice(dockerfile ? `Building ${name} from ${dockerfile}...` : `Pulling ${name}...`);
    if (dockerfile) await build(engine, name, dockerfile, notice, signal);
    else await engine.call(["pull", name], notice, signal);
    const made = await engine.inspect(name);
    if (made) return made;
    throw new UserError(`${engine.name} said that it had made ${name}, but does not have it.`);
  };
  return whileLocked(lock, onWait, make, signal);
}

async function build(
  engine: Engine,
  name: string,
  dockerfile: string,
  notice: Notice,
  signal?: AbortSignal,
): Promise<void> {
  const repository = name.slice(0, name.lastIndexOf(":"));
  const listing = await engine.call(["images", "--format={{.Repository}}:{{.Tag}}", repository]);
  await engine.call(
    ["build", "--force-rm", `--tag=${name}`, `--file=${dockerfile}`, dirname(dockerfile)],
    notice,
    signal,
  );
  if ((await currentImageName({ dockerfile })) !== name) {
    await engine.call(["rmi", name]);
    throw new UserError(
      `Something in ${dirname(dockerfile)} changed during the build. Try again, or name it in .dockerignore.`,
    );
  }
  // Newest first. The engine refuses to remove one that a container uses.
  const earlier = listing.split("\n").filter((each) => each.startsWith(`${repository}:`));
  for (const old of earlier.slice(IMAGES_KEPT - 1)) await engine.call(["rmi", old]).catch(() => undefined);
}
