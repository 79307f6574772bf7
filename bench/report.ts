import { availableParallelism, cpus, loadavg, release, totalmem } from "node:os";
import { COLUMNS, CONTENDERS, type Column, type Contender, type Figures } from "./rig";
import { median, summarise } from "./statistics";

export interface Row {
  title: string;
  rounds: number;
  cells: Partial<Record<Column, string>>;
  result: string;
  target: string;
  met: boolean;
}

export interface Comparison {
  title: string;
  figures: Figures;
  unit: string;
  digits: number;
  /** The collector's median may be at most `limit` times this contender's. */
  against: Contender;
  limit: number;
}

export function compare({ title, figures, unit, digits, against, limit }: Comparison): Row {
  const ratio = median(figures.collector) / median(figures[against]);
  return {
    title,
    rounds: figures.collector.length,
    cells: Object.fromEntries(CONTENDERS.map((name) => [name, summarise(figures[name], unit, digits)])),
    result: `${ratio.toFixed(3)} of ${against}`,
    target: `at most ${limit}`,
    // Noise can make an added time negative, which proves nothing.
    met: median(figures.collector) > 0 && ratio > 0 && ratio <= limit,
  };
}

export function markdownTable(rows: Row[]): string {
  const columns = COLUMNS.filter((name) => rows.some(({ cells }) => cells[name]));
  const header = ["Case", "Rounds", ...columns, "Collector's result", "Target", "Met"];
  const body = rows.map(({ title, rounds, cells, result, target, met }) => [
    title,
    String(rounds),
    ...columns.map((name) => cells[name] ?? ""),
    result,
    target,
    met ? "yes" : "**no**",
  ]);
  return tableOf(header, body);
}

export function tableOf(header: string[], body: string[][]): string {
  return [header, header.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function describeMachine(): string {
  const processor = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}`;
  const memory = `${(totalmem() / 2 ** 30).toFixed(0)} GiB`;
  const user = process.getuid?.() === 0 ? "root" : "an ordinary user";
  const load = `Load average at the start: ${loadavg()[0]?.toFixed(2)}.`;
  return `${processor}, ${memory}, Linux ${release()}, Node ${process.versions.node}, as ${user}. ${load}`;
}
