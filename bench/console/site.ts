import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { startTestConsole, type TestConsole } from "@/tests/support/console";
import { query, startPostgres, type TestPostgres } from "@/tests/support/postgres";
import { differencesFromIngest } from "./check-load";
import { bulkLoad } from "./load";
import { eventsSql, type Shape } from "./workload";

export interface Settings {
  scale: number;
  rounds?: number;
  keep?: string;
  grow: "events" | "runs";
}

export interface Result {
  title: string;
  figures: string;
  result: string;
  /** Absent for a figure that is only reported. */
  target?: { text: string; met: boolean };
}

export type Case = (site: Site, settings: Settings) => Promise<Result[]>;
type Env = Record<string, string>;
export type Size = "small" | "large";

const RUNS = 2000;
const EVENTS_PER_RUN = 500;
const DISK_BYTES_PER_EVENT = 1200;
const SERVER_SETTINGS = ["shared_buffers=2GB", "max_wal_size=4GB"];
const LOAD_SETTINGS = ["fsync=off", "wal_level=minimal", "max_wal_senders=0", "autovacuum=off"];

const flagsFor = (settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);
export const progress = (message: string): void => void process.stderr.write(`${message}\n`);

/** A private Postgres with the loaded databases, and the consoles on them. */
export class Site {
  readonly shapes: Record<Size, Shape>;
  private readonly folder: string;
  private readonly consoles = new Set<TestConsole>();
  private postgres?: TestPostgres;

  constructor(private readonly settings: Settings) {
    const eventsPerRun = Math.max(5, Math.round(EVENTS_PER_RUN * settings.scale));
    const large =
      settings.grow === "runs"
        ? { runs: RUNS * 10, eventsPerRun }
        : { runs: RUNS, eventsPerRun: eventsPerRun * 10 };
    this.shapes = { small: { runs: RUNS, eventsPerRun }, large };
    this.folder = settings.keep ? resolve(settings.keep) : mkdtempSync(join(tmpdir(), "audit-bench-"));
    mkdirSync(this.folder, { recursive: true });
  }

  /** Loads the sizes that the folder lacks, and gives the server's version. */
  async open(sizes: Size[]): Promise<string> {
    const loader = await this.restart(LOAD_SETTINGS);
    const names = (await this.administer("select datname from pg_database")).map(({ datname }) => datname);
    for (const name of names.filter((name) => name?.startsWith("test_"))) await this.drop(String(name));
    const missing = sizes.filter((size) => !names.includes(this.nameOf(size)));
    if (missing.length > 0) {
      this.requireRoomFor(missing);
      const differences = await differencesFromIngest(loader);
      if (differences.length > 0)
        throw new Error(`The bulk load and ingest differ in ${differences.join(", ")}.`);
    }
    for (const size of missing) {
      progress(`Loading ${this.eventsIn(size).toLocaleString("en")} events...`);
      const url = await loader.createDatabase();
      await bulkLoad(url, this.shapes[size]);
      // Only a whole load gets the name that a later run looks for.
      await this.administer(`alter database ${url.split("/").at(-1)} rename to ${this.nameOf(size)}`);
    }
    await this.restart([]);
    return String((await this.administer("show server_version"))[0]?.server_version?.split(" ")[0]);
  }

  eventsIn(size: Size): number {
    return this.shapes[size].runs * this.shapes[size].eventsPerRun;
  }

  async withConsole<T>(size: Size, use: (app: TestConsole) => Promise<T>, env: Env = {}): Promise<T> {
    return this.serve(this.nameOf(size), use, env);
  }

  /** For a case that writes: a copy of the small database, so that the loaded one can be used again. */
  async withScratchConsole<T>(use: (app: TestConsole) => Promise<T>): Promise<T> {
    const name = "test_scratch";
    await this.administer(`create database ${name} template ${this.nameOf("small")}`);
    await this.administer("checkpoint");
    const result = await this.serve(name, use);
    await this.drop(name);
    return result;
  }

  /** `serve` starts a console on it. */
  async withEmptyDatabase<T>(
    use: (url: string, serve: (use: (app: TestConsole) => Promise<T>) => Promise<T>) => Promise<T>,
  ): Promise<T> {
    const name = "test_empty";
    await this.administer(`create database ${name}`);
    const result = await use(this.urlOf(name), (serving) => this.serve(name, serving));
    await this.drop(name);
    return result;
  }

  async close(): Promise<void> {
    for (const app of this.consoles) await app.stop();
    await this.postgres?.stop();
    if (!this.settings.keep) rmSync(this.folder, { recursive: true, force: true });
  }

  private async serve<T>(name: string, use: (app: TestConsole) => Promise<T>, env: Env = {}): Promise<T> {
    const app = await startTestConsole({ env: { ...env, DATABASE_URL: this.urlOf(name) } });
    this.consoles.add(app);
    const result = await use(app);
    this.consoles.delete(app);
    await app.stop();
    return result;
  }

  /** Another size, or a change to the workload, gets another database. */
  private nameOf(size: Size): string {
    const digest = createHash("sha256")
      .update(eventsSql(this.shapes[size], 0, 1))
      .digest("hex");
    return `events_${this.eventsIn(size)}_${digest.slice(0, 8)}`;
  }

  private requireRoomFor(sizes: Size[]): void {
    const { bavail, bsize } = statfsSync(this.folder);
    const needed = sizes.reduce((sum, size) => sum + this.eventsIn(size) * DISK_BYTES_PER_EVENT, 0);
    if (bavail * bsize > needed) return;
    throw new Error(`${this.folder} needs ${Math.ceil(needed / 1e9)} GB free. Use --keep or --scale.`);
  }

  private async restart(settings: string[]): Promise<TestPostgres> {
    await this.postgres?.stop();
    const flags = flagsFor([...SERVER_SETTINGS, ...settings]);
    return (this.postgres = await startPostgres({ keepIn: this.folder, flags }));
  }

  private urlOf(name: string): string {
    if (!this.postgres) throw new Error("The site is not open.");
    return this.postgres.urlOf(name);
  }

  private administer(text: string): Promise<Partial<Record<string, string>>[]> {
    return query(this.urlOf("postgres"), text);
  }

  private async drop(name: string): Promise<void> {
    await this.administer(`drop database ${name} with (force)`);
  }
}
