import type { Command } from "commander";
import type { ImageSource } from "@/collectors/backends/container/images";
import type { KeptContainer } from "@/collectors/backends/container/kept-container";
import { tell } from "@/lib/node/system/output";
import { parseIsolation } from "../isolation-flags";
import { makeRunCommand } from "./run";

const EXEC_TIMEOUT = "10m";

async function keptContainer(): Promise<KeptContainer> {
  const [{ Engine }, { KeptContainer }] = [
    await import("@/collectors/backends/container/engine"),
    await import("@/collectors/backends/container/kept-container"),
  ];
  return new KeptContainer(Engine.find([process.cwd()]), tell);
}

const sourceOf = ({ image, dockerfile }: ImageSource): ImageSource =>
  parseIsolation({ image, dockerfile, keepContainer: true });
const print = (text: string): void => void process.stdout.write(`${text}\n`);

function withSource(command: Command): Command {
  return command
    .option(
      "--dockerfile <file>",
      "what builds the image (default: .sandbox-audit/Dockerfile, Containerfile or Dockerfile)",
    )
    .option("--image <name>", "use this image instead of building one")
    .option("--json", "print the status as JSON");
}

async function printStatus(kept: KeptContainer, source: ImageSource, asJson: boolean): Promise<void> {
  const status = await kept.status(source);
  const { image, stale, containers } = status;
  if (asJson) return print(JSON.stringify(status, null, 2));
  const freshness = stale ? "stale: `sandbox-audit env build` renews it" : "up to date";
  print(image ? `Image: ${image.name} (${image.digest}), ${freshness}.` : "Image: none yet.");
  print(`Container: ${containers.join(", ") || "not running"}.`);
}

export function addEnvCommands(program: Command): void {
  const env = program
    .command("env")
    .description("Keep one container for this folder's many commands")
    .enablePositionalOptions();
  withSource(
    env.command("status").description("Say which image is in use, whether it is stale, and what is running"),
  ).action(async (flags) => printStatus(await keptContainer(), sourceOf(flags), flags.json));
  withSource(
    env.command("build").description("Renew the image if it is stale; the next command uses it"),
  ).action(async (flags) => {
    const [kept, source] = [await keptContainer(), sourceOf(flags)];
    await kept.build(source);
    await printStatus(kept, source, flags.json);
  });
  const exec = env
    .command("exec")
    .description(`Run a command there under audit, for ${EXEC_TIMEOUT} unless --timeout says otherwise`);
  makeRunCommand(exec, { keepContainer: true, timeout: EXEC_TIMEOUT });
  env
    .command("stop")
    .description("Remove the container and its temporary files; scratch, the job home and the image stay")
    .action(async () => {
      const stopped = await (await keptContainer()).stop();
      print(stopped.length > 0 ? `Removed ${stopped.join(", ")}.` : "No container was running.");
    });
}
