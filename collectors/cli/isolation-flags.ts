import { resolve } from "node:path";
import { UserError } from "@/lib/node/system/errors";
import { linkStatus } from "../linux/origin";
import { realPath } from "../linux/second-names";
import type { RunOptions } from "../plan/options";
import { isContainerLevel, ISOLATION_CHOICES } from "@/lib/events/isolation-levels";
import type { RunFlags } from "./run-flags";

type IsolationFlags = Pick<RunFlags, "isolation" | "image" | "dockerfile" | "keepContainer">;

/** The first is best: with a folder of its own as the context, the job's work does not make the image stale. */
const USUAL_DOCKERFILES = [".sandbox-audit/Dockerfile", "Containerfile", "Dockerfile"];

function findDockerfile(given: string | undefined): string {
  const paths = (given === undefined ? USUAL_DOCKERFILES : [given]).map((name) => realPath(resolve(name)));
  const found = paths.find((path) => linkStatus(path)?.isFile());
  if (found) return found;
  throw new UserError(
    given === undefined
      ? `This folder has none of ${USUAL_DOCKERFILES.join(", ")}. Pass --dockerfile FILE or --image NAME.`
      : `The Dockerfile ${given} does not exist, or is not a file.`,
  );
}

/** An image asks for a container, so it is never ignored. */
export function parseIsolation(flags: IsolationFlags): Pick<RunOptions, keyof IsolationFlags> {
  const { image, dockerfile, keepContainer } = flags;
  const wantsImage = image !== undefined || dockerfile !== undefined || keepContainer === true;
  const text = flags.isolation ?? "auto";
  const isolation = ISOLATION_CHOICES.find(
    (name) => name === (text === "auto" && wantsImage ? "container" : text),
  );
  if (!isolation)
    throw new UserError(`--isolation takes one of ${ISOLATION_CHOICES.join(", ")}, not "${text}".`);
  if (wantsImage && !isContainerLevel(isolation)) {
    throw new UserError(`An image needs --isolation container or gvisor, not ${isolation}.`);
  }
  if (isolation === "container" && !wantsImage) {
    throw new UserError("--isolation container needs --image NAME or --dockerfile FILE.");
  }
  if (image === undefined)
    return { isolation, keepContainer, dockerfile: wantsImage ? findDockerfile(dockerfile) : undefined };
  if (dockerfile !== undefined) throw new UserError("--image and --dockerfile cannot be used together.");
  // An engine would take anything else for an option, or for a file to unpack.
  if (!/^[a-z\d][\w.:/@-]*$/i.test(image))
    throw new UserError(`--image takes an image's name, not "${image}".`);
  return { isolation, keepContainer, image };
}
