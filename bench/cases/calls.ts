import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compare, type Row } from "../report";
import { CONTENDERS, interleave, type Rig } from "../rig";
import { median } from "../statistics";
import { grouped, scaled, type Case, type Settings } from "./case";

const FEW_OPENS = 2000;
const MANY_OPENS = 100_000;

export const callsOnOnePath: Case = (rig, settings) =>
  addedTimePerCall(rig, settings, "one path", [join(rig.scratch, "input", "data.csv")]);

/** Shaped like node_modules: ten files a folder, five folders a package. No path is opened twice. */
export const callsOnATree: Case = (rig, settings) => {
  const folders = ["", "lib", "lib/internal", "dist", "dist/esm"];
  const paths = Array.from({ length: FEW_OPENS + scaled(MANY_OPENS / 2, settings) }, (_, index) => {
    const folder = folders[Math.floor(index / 10) % folders.length] ?? "";
    return join(
      rig.scratch,
      "packages",
      `package-${Math.floor(index / 50)}`,
      folder,
      `module-${index % 10}.js`,
    );
  });
  return addedTimePerCall(rig, settings, `${grouped(paths.length)} distinct paths`, paths);
};

/** Times the same loop at two lengths, so that start-up cancels, then takes away what a bare open costs. */
async function addedTimePerCall(rig: Rig, settings: Settings, what: string, paths: string[]): Promise<Row> {
  for (const path of paths) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
  }
  const listing = join(rig.scratch, "paths.txt");
  writeFileSync(listing, paths.join("\n"));
  const many = paths.length > 1 ? paths.length : FEW_OPENS + scaled(MANY_OPENS, settings);

  const figures = await interleave(settings.rounds ?? 7, async (contender) => {
    const time = (count: number): Promise<number> =>
      rig.time(rig.command(contender, rig.python("open_files.py", listing, count)));
    const shortMs = await time(FEW_OPENS);
    return (1000 * ((await time(many)) - shortMs)) / (many - FEW_OPENS);
  });
  const bare = median(figures.bare);
  for (const contender of CONTENDERS)
    figures[contender] = figures[contender].map((perCall) => perCall - bare);

  const title = `Added time per open, ${what}`;
  return compare({ title, figures, unit: "µs", digits: 1, against: "strace", limit: 0.7 });
}
