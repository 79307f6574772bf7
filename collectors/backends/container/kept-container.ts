import { closeSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import { removeTree } from "@/collectors/linux/remove-tree";
import { UserError } from "@/lib/node/system/errors";
import { shortHash } from "@/lib/node/system/folders";
import { tryLock } from "@/lib/node/system/lock";
import type { ContainerPlan, Engine, Image } from "./engine";
import type { EnvironmentStatus } from "./environment-status";
import { currentImageName, ensureImage, type ImageSource, type Notice } from "./images";
import { withMasks, type Mount } from "./mounts";
import { keptPrivateFolder, projectName, stateFolder, whileLocked } from "./project";

type Choice = Partial<Record<"source" | "name" | "digest", string>>;

/** The current folder's long-lived container, and the image that it is made from. */
export class KeptContainer {
  private readonly prefix = `sandbox-audit-${projectName()}-`;
  private readonly folder = stateFolder(projectName());
  private readonly imageFile = join(this.folder, "image.json");

  constructor(
    private readonly engine: Engine,
    private readonly notice: Notice,
    private readonly signal?: AbortSignal,
  ) {}

  async status(source: ImageSource): Promise<EnvironmentStatus> {
    const image = await this.chosenImage(source);
    const stale = image !== undefined && (await this.isStale(image, source));
    return {
      image: image ? { name: image.name, digest: image.digest } : null,
      stale,
      containers: await this.list(),
    };
  }

  /** A build that fails changes nothing. One that works takes effect with the next command. */
  async build(source: ImageSource): Promise<Image> {
    const image = await ensureImage(this.engine, source, this.notice, this.signal);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const draft = `${this.imageFile}.${process.pid}`;
    writeFileSync(
      draft,
      JSON.stringify({ source: source.image ?? source.dockerfile, name: image.name, digest: image.digest }),
    );
    renameSync(draft, this.imageFile);
    return image;
  }

  /** Only `env build` replaces an image. Rebuilding here could use a Dockerfile that a job has changed. */
  async image(source: ImageSource): Promise<Image> {
    const { source: earlier } = this.readChoice();
    if (source.dockerfile && earlier && earlier !== source.dockerfile) {
      throw new UserError(
        `This folder's image comes from ${earlier}, not ${source.dockerfile}. Name the first, or change over with \`sandbox-audit env build\`.`,
      );
    }
    const image = await this.chosenImage(source);
    if (image && (await this.isStale(image, source)))
      this.notice("The image is stale. `sandbox-audit env build` renews it.");
    return image ?? this.build(source);
  }

  /** Gives a running container that is as planned, and holds it until `release`. Any other goes once it is idle. */
  async enter(
    plan: Omit<ContainerPlan, "mounts"> & { mounts: Mount[] },
    idleCommand: string[],
  ): Promise<{ name: string; release(): Promise<void> }> {
    // A mount stays on the file that it was made on, even when another takes that file's name.
    const inodes = plan.mounts.map(({ source, target }) => linkStatus(source ?? target)?.ino);
    const name = this.prefix + shortHash([plan.image.digest, plan.mounts, inodes, plan.limits, plan.runsc]);
    const use = await this.exclusively(async () => {
      const running = await this.list();
      if (!running.includes(name)) {
        await this.remove(name);
        const mounts = withMasks(plan.mounts, join(this.folder, name));
        await this.engine.call(
          await this.engine.runArguments(name, { ...plan, mounts }, ["--detach"], idleCommand),
        );
      }
      writeFileSync(join(this.folder, "current"), name);
      await this.removeIdle(running.filter((other) => other !== name));
      return tryLock(this.lockOf(name), { shared: true });
    });
    const release = (): Promise<void> =>
      this.exclusively(async () => {
        if (use !== undefined) closeSync(use);
        const current = join(this.folder, "current");
        if (existsSync(current) && readFileSync(current, "utf8") !== name) await this.removeIdle([name]);
      });
    return { name, release };
  }

  /** Ends any command under way, and forgets the private HOME. Scratch and the image stay. */
  stop(): Promise<string[]> {
    return this.exclusively(async () => {
      const running = await this.list();
      for (const name of running) await this.remove(name);
      const temporary = keptPrivateFolder();
      if (existsSync(temporary)) removeTree(temporary);
      return running;
    });
  }

  private exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    return whileLocked(join(this.folder, "lock"), () => undefined, work);
  }

  private lockOf(name: string): string {
    return join(this.folder, `${name}.lock`);
  }

  private async list(): Promise<string[]> {
    const names = await this.engine.call(["ps", "--format={{.Names}}", `--filter=name=${this.prefix}`]);
    return names.split("\n").filter((name) => name.startsWith(this.prefix));
  }

  private async removeIdle(names: string[]): Promise<void> {
    for (const name of names) {
      const lock = tryLock(this.lockOf(name));
      if (lock !== undefined) await this.remove(name).finally(() => closeSync(lock));
    }
  }

  private async remove(name: string): Promise<void> {
    await this.engine.remove(name).catch((error: Error) => {
      if (!/no such container/i.test(error.message)) throw error;
    });
    for (const path of [join(this.folder, name), this.lockOf(name)])
      rmSync(path, { recursive: true, force: true });
  }

  private readChoice(): Choice {
    try {
      return JSON.parse(readFileSync(this.imageFile, "utf8")) as Choice;
    } catch {
      // It is only a note of which image to use, and building makes it again.
      return {};
    }
  }

  private async chosenImage(source: ImageSource): Promise<Image | undefined> {
    const chosen = this.readChoice();
    if (!chosen.digest || chosen.source !== (source.image ?? source.dockerfile)) return undefined;
    const image = await this.engine.inspect(chosen.digest);
    return image && { ...image, name: chosen.name ?? image.name };
  }

  private async isStale({ name, digest }: Image, source: ImageSource): Promise<boolean> {
    if (source.image === undefined) return (await currentImageName(source)) !== name;
    return (await this.engine.inspect(source.image))?.digest !== digest;
  }
}
