import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { readSmallFile } from "@/collectors/linux/small-file";
import { nameFor, ownFolders } from "@/lib/node/system/folders";
import type { AgentName } from "@/lib/policy/document";
import { parseObject } from "@/lib/text/json";
import { GuardedFolder } from "./guarded-folder";

/** What the collector notes beside a home, out of the job's reach. */
interface HomeRecord {
  scratch?: string;
  /** The hash of each settings file as it was last copied. */
  copied?: Record<string, string>;
  /** The links to granted paths, each with its target. */
  links?: Record<string, string>;
}

const RUNNING = "running-";

/** The HOME of every job in one scratch folder. It lasts between runs, so caches stay warm and no output is lost. */
export class JobHome {
  /** The job's HOME. */
  readonly path: string;
  /** Where the files that jobs left in their own /tmp are kept. */
  readonly leftovers: string;
  private readonly recordFile: string;

  constructor(readonly folder: string) {
    this.path = join(folder, "home");
    this.leftovers = join(folder, "left");
    this.recordFile = join(folder, "record.json");
  }

  /** Each agent has a home apart, since its copies of the user's settings may hold keys. */
  static of(scratch: string, agent: AgentName | "none" = "none"): JobHome {
    const name = agent === "none" ? nameFor(scratch) : `${nameFor(scratch)}-${agent}`;
    return new JobHome(join(realPath(ownFolders().homes), name));
  }

  static all(): JobHome[] {
    return listFolder(realPath(ownFolders().homes))
      .filter(({ name, type }) => type === "folder" && !name.startsWith("."))
      .map(({ path }) => new JobHome(path));
  }

  get record(): HomeRecord {
    // A damaged record is ignored: it only saves work, and the next run writes it again.
    return { ...parseObject(readSmallFile(this.recordFile) ?? "") };
  }

  get lastUsedMs(): number {
    return linkStatus(this.folder)?.mtimeMs ?? 0;
  }

  /** Whether the job of another collector is using it now. */
  get isInUse(): boolean {
    return listFolder(this.folder).some(({ name }) => {
      const pid = name.startsWith(RUNNING) ? Number(name.slice(RUNNING.length)) : process.pid;
      return pid !== process.pid && linkStatus(`/proc/${pid}`) !== undefined;
    });
  }

  /** Makes it if need be, and marks it as in use. Gives the function that takes the mark away. */
  enter(): () => void {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    if (!linkStatus(this.path)?.isDirectory()) throw new Error(`${this.path} is a link`);
    // An earlier job may have locked itself out.
    chmodSync(this.path, 0o700);
    const mark = join(this.folder, `${RUNNING}${process.pid}`);
    rmSync(mark, { force: true });
    writeFileSync(mark, "", { flag: "wx" });
    return () => rmSync(mark, { force: true });
  }

  /**
   * Puts the user's settings and the links to granted paths in place. A file is replaced only when the
   * user's own has changed, so that a job's `git config --global` lasts.
   */
  furnish(
    scratch: string,
    files: ReadonlyMap<string, string>,
    wanted: Record<string, string>,
    notice: (line: string) => void,
  ): void {
    const home = new GuardedFolder(this.path);
    const before = this.record;
    const copied: Record<string, string> = {};
    for (const [name, text] of files) {
      copied[name] = createHash("sha256").update(text).digest("hex");
      if (before.copied?.[name] !== copied[name] || !linkStatus(join(this.path, name)))
        home.write(name, text);
    }
    for (const name of Object.keys(before.copied ?? {})) if (!files.has(name)) home.write(name, "");

    const links = { ...wanted };
    for (const [name, target] of Object.entries(before.links ?? {})) {
      if (wanted[name] === target) continue;
      if (this.isInUse) links[name] = target;
      else home.unlink(name, target);
    }
    for (const [name, target] of Object.entries(wanted)) {
      const aside = home.link(name, target);
      if (aside)
        notice(
          `The job's ~/${name} now means ${target}. What an earlier job saved under that name is in ${join(this.path, aside)}.`,
        );
    }

    const text = JSON.stringify({ scratch, copied, links } satisfies HomeRecord);
    if (text === JSON.stringify(before)) return;
    const draft = `${this.recordFile}.${process.pid}`;
    rmSync(draft, { force: true });
    writeFileSync(draft, text, { flag: "wx" });
    renameSync(draft, this.recordFile);
  }
}
